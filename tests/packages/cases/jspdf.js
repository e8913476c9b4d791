import { jsPDF } from 'jspdf';

const doc = new jsPDF();
doc.text('Hello world!', 10, 10);
const pdf = Buffer.from(doc.output('arraybuffer')).toString('latin1');
return { head: pdf.slice(0, 8), pages: doc.getNumberOfPages(), hasText: pdf.includes('(Hello world!)') };
