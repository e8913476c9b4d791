/** @param {{ name: string }} input */
export default function execute(input) {
  return { greeting: `Hello, ${input.name}!` };
}
