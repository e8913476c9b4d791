import Fuse from 'fuse.js';

const books = [
  { title: "Old Man's War", author: 'John Scalzi' },
  { title: 'The Lock Artist', author: 'Steve Hamilton' },
];
return new Fuse(books, { keys: ['title', 'author'] }).search('lok artst').map(({ item }) => item.title);
