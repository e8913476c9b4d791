<!-- @component Says where a call for a typed model name would go. -->
<script lang="ts">
  import { api, Live, type RouteView } from '#api';
  import { describeMatch } from '../../../features/models/labels';

  const { routes }: { routes: RouteView[] } = $props();

  let typed = $state('');
  const match = new Live(async () => {
    const model = typed.trim();
    return model ? { model, ...(await api.matchRoute(model)) } : undefined;
  }, [api.matchRoute]);

  const answer = $derived.by(() => {
    if (match.failure || !match.value) return match.failure?.message;
    const { model, route: place, pool, scripts } = match.value;
    const route = place == null ? undefined : routes[place];
    const unless = scripts.length > 0 ? ', unless a script takes it first' : '';
    return route
      ? `${model} goes to the pool ${pool}, by the route for ${describeMatch(route)}${unless}.`
      : `No route takes ${model}, so it is refused${unless}.`;
  });
</script>

<div class="row">
  <input
    class="mono"
    aria-label="Try a model name"
    placeholder="Try a model name"
    autocomplete="off"
    autocapitalize="off"
    spellcheck="false"
    bind:value={typed}
  />
  <p class={['grow', { muted: !answer }]} role="status">
    {answer ?? 'It shows where that model’s calls go.'}
  </p>
</div>

<style>
  div {
    gap: 12px;
    padding: 8px 14px;
    border-top: 1px solid var(--line);
    background: var(--sunken);
  }

  input {
    flex: none;
    width: 200px;
  }

  p {
    overflow-wrap: anywhere;
  }
</style>
