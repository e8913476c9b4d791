import _ from 'lodash';

const users = [
  { name: 'ann', team: 'a', age: 31 },
  { name: 'bob', team: 'b', age: 25 },
  { name: 'cy', team: 'a', age: 40 },
];
return {
  ages: _.mapValues(_.groupBy(users, 'team'), (team) => _.meanBy(team, 'age')),
  chunks: _.chunk([1, 2, 3, 4, 5], 2),
  greeting: _.template('hello <%= user %>!')({ user: _.startCase('fred smith') }),
};
