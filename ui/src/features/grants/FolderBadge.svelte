<script lang="ts">
  import Badge from '#components/Badge.svelte';

  const { write }: { write: boolean } = $props();
</script>

<Badge tone={write ? 'warn' : 'neutral'}>{write ? 'May write' : 'Read only'}</Badge>
