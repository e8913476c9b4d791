import bcrypt from 'bcryptjs';

const hash = await bcrypt.hash('correct horse', 10);
return { prefix: hash.slice(0, 7), matches: await bcrypt.compare('correct horse', hash) };
