import { JSDOM } from 'jsdom';

const dom = new JSDOM('<!DOCTYPE html><p>Hello world</p>');
return { text: dom.window.document.querySelector('p').textContent };
