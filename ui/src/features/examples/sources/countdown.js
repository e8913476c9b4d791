export default {
  fetch() {
    const encoder = new TextEncoder();
    let left = 5;

    // `pull` runs each time the caller is ready for more.
    const lines = new ReadableStream({
      async pull(stream) {
        await new Promise((resolve) => setTimeout(resolve, 400));
        stream.enqueue(
          encoder.encode(left > 0 ? `${left}\n` : 'Lift-off!\n'),
        );
        if (left-- === 0) stream.close();
      },
    });
    return new Response(lines, {
      headers: { 'content-type': 'text/plain; charset=utf-8' },
    });
  },
};
