// It is installed at the deploy. 'npm:yaml@2' would ask for a version.
import YAML from 'yaml';

/** @param {{ text: string }} input */
export default function execute(input) {
  /** @type {unknown} */
  const value = YAML.parse(input.text);
  return Response.json(value);
}
