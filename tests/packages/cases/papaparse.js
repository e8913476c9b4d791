import Papa from 'papaparse';

const { data, errors } = Papa.parse('name,age\n"Smith, Ann",31\nBob,45\n', {
  header: true,
  dynamicTyping: true,
  skipEmptyLines: true,
});
return { data, errors, csv: Papa.unparse(data) };
