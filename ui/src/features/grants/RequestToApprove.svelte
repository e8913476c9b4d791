<!-- @component One capability's request, beside the thing that waits for it. -->
<script lang="ts">
  import type { GrantRequest } from '#api';
  import Card from '#components/Card.svelte';
  import RequestCard from './RequestCard.svelte';
  import { requestKey } from './typed.svelte';

  const { request }: { request: GrantRequest } = $props();
</script>

<Card title="Request" note="It takes effect once you approve it" flush>
  {#key requestKey(request)}<RequestCard {request} />{/key}
</Card>
