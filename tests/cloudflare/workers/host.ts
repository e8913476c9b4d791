// The way into a workerd process. It finds the script that a request is for, and reports an
// exception in a header, where workerd would answer with a bare 500.

interface Env {
  /** In a process that runs one script. */
  SCRIPT?: Fetcher;
  CHECK?: Fetcher;
  /** In the process that runs many. */
  LOADER: WorkerLoader;
  UPLOADS: Fetcher;
}

/** A service binding has this under the flag `service_binding_extra_handlers`. */
interface Triggered {
  scheduled(event: object): Promise<{ outcome: string }>;
}

function take(headers: Headers, name: string): string {
  const value = headers.get(name) ?? '';
  headers.delete(name);
  return value;
}

export default {
  async fetch(request, env) {
    const headers = new Headers(request.headers);
    const task = take(headers, 'x-double-task');
    const upload = take(headers, 'x-double-upload');
    const url = take(headers, 'x-double-url');
    if (task === 'ping') return new Response();
    try {
      const code = async () =>
        (await env.UPLOADS.fetch(`http://double/${upload}`)).json<WorkerLoaderWorkerCode>();
      const script =
        (task === 'check' ? env.CHECK : env.SCRIPT) ??
        env.LOADER.get(upload, code).getEntrypoint(task === 'check' ? 'DoubleCheck' : undefined);
      if (task === 'trigger') {
        const { cron, time } = Object.fromEntries(new URL(url).searchParams);
        const event = { cron, scheduledTime: new Date(Number(time)) };
        return new Response((await (script as unknown as Triggered).scheduled(event)).outcome);
      }
      headers.set('host', new URL(url).host);
      return await script.fetch(url, {
        method: request.method,
        headers,
        body: request.body,
        redirect: 'manual',
      });
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      const exception = encodeURIComponent(message.slice(0, 2000));
      return new Response(null, { status: 500, headers: { 'x-double-exception': exception } });
    }
  },
} satisfies ExportedHandler<Env>;
