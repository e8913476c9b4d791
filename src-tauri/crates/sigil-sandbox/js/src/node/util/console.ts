// `console.Console`, which writes to the streams that it is given. It has only the methods that write a line.

interface Sink {
  write(text: string): unknown;
}

function writerTo(sink: Sink): (...args: unknown[]) => void {
  return (...args) => void sink.write(`${load('node/inspect').format(...args)}\n`);
}

export class Console {
  readonly log;
  readonly debug;
  readonly info;
  readonly error;
  readonly warn;

  constructor(first: Sink | { stdout: Sink; stderr?: Sink }, second?: Sink) {
    const { stdout, stderr = stdout } = 'write' in first ? { stdout: first, stderr: second } : first;
    this.log = this.debug = this.info = writerTo(stdout);
    this.error = this.warn = writerTo(stderr);
  }
}
