// PUT /key stores the body, GET /key reads it back, and DELETE /key
// forgets it. GET / lists the keys.
export default {
  /**
   * @param {Request} request
   * @param {{ NOTES: KVNamespace }} env
   */
  async fetch(request, env) {
    const key = new URL(request.url).pathname.slice(1);
    if (!key) {
      const { keys } = await env.NOTES.list();
      return Response.json({ keys: keys.map(({ name }) => name) });
    }

    switch (request.method) {
      case 'PUT':
        await env.NOTES.put(key, await request.text());
        return Response.json({ stored: key });
      case 'DELETE':
        await env.NOTES.delete(key);
        return Response.json({ deleted: key });
      default: {
        const note = await env.NOTES.get(key);
        if (note !== null) return new Response(note);
        return new Response('No such note.', { status: 404 });
      }
    }
  },
};
