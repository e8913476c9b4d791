import ejs from 'ejs';

return {
  html: ejs.render('<% for (const name of people) { %><b><%= name %></b><% } %>', {
    people: ['geddy', '<neil>'],
  }),
};
