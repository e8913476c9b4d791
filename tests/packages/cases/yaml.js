import YAML from 'yaml';

const config = YAML.parse('name: demo\nports:\n  - 80\n  - 443\nbase: &base { debug: true }\ncopy: *base\n');
return { config, text: YAML.stringify(config) };
