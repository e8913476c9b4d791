<!-- @component A grant, whole and as it is spelled, since a folder's path may hold any character. -->
<script lang="ts">
  import { revealed } from '#lib/revealed';

  const { grant }: { grant: string } = $props();
</script>

<code dir="ltr">{revealed(grant)}</code>

<style>
  code {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
