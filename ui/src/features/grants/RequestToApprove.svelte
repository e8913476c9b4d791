<!-- @component One capability's request, beside the thing that waits for it. -->
<script lang="ts">
  import type { GrantRequest } from '#api';
  import Card from '#components/Card.svelte';
  import RequestCard from './RequestCard.svelte';

  const { request }: { request: GrantRequest } = $props();
</script>

<Card title="Request" note="It takes effect once you approve it" flush>
  <!-- A secret that was typed for one request must never be offered to the one that replaces it. -->
  {#key `${request.capability} ${request.fingerprint}`}<RequestCard {request} />{/key}
</Card>
