import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// Which globals exist is the very thing that the cases ask of each runtime.
const cases = { files: ['parity/**'], rules: { 'no-undef': 'off' } };
// That subject is made of the constructs that a linter objects to.
const ignores = ['dist', 'parity/typescript.ts'];

export default defineConfig({ ignores }, js.configs.recommended, cases, {
  files: ['**/*.ts'],
  extends: [tseslint.configs.strictTypeChecked, tseslint.configs.stylisticTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
  },
});
