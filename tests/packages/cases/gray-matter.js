import matter from 'gray-matter';

const { data, content } = matter('---\ntitle: Home\ntags: [a, b]\n---\nOther stuff');
return { data, content };
