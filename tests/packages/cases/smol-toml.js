import { parse, stringify } from 'smol-toml';

const doc = parse('title = "Example"\n\n[owner]\nname = "Tom"\n\n[[servers]]\nport = 8080\n');
return { doc, text: stringify(doc) };
