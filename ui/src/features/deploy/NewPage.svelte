<script lang="ts">
  import DeployPage from './DeployPage.svelte';
  import { fromRequest } from './draft';
  import { unfinished } from './unfinished.svelte';
</script>

<DeployPage work={unfinished} ondeployed={() => unfinished.start(fromRequest({}))} />
