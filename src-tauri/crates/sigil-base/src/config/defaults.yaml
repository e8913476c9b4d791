# Every key is optional, and these are the defaults. A saved change applies at once.
# Durations are written 5s, 300ms, 10m, or as bare seconds.
sigil:
  backend: local              # where capabilities run: local, or on Cloudflare worker-pool, platform or dynamic
  listen: 127.0.0.1:7445      # the loopback address and port that agents call
  allowed_hosts: [host.docker.internal]   # names, beside localhost, by which agents may reach that port
  drain_timeout: 30s          # how long running calls get when the app quits

  connection:                 # who may connect, how many at once, and how fast
    limit: 5000               # open connections; past this, new ones get a 503
    resume_at:                # new ones are served again once this many are left; nine tenths of `limit` unless set
    hard_limit:               # counting those being refused; past this, new ones are closed unread. 1.6 times `limit` unless set
    shed_percent: 10          # the share of connections, idlest first, that is closed when the limit is reached
    idle_timeout: 60s         # a connection with no call in flight is closed after this long
    sweep_every: 30s          # how often idle connections are looked for
    header_timeout: 10s       # for a request's headers, and for a TLS handshake
    exempt_loopback: true     # spare this machine the throttle, the ban and the handshake pause
    flood_window: 1s          # the span over which one address's new connections are counted
    throttle_at: 50           # new connections from one address, in a tenth of the window, that get it throttled
    throttle_delay: 1s        # how long each new connection of a throttled address waits
    ban_at: 300               # new connections from one address, in the whole window, that get it banned
    ban_for: 60s              # how long a ban lasts
    handshakes_at_once: 256   # TLS handshakes in progress; never more than half of `limit`
    handshake_failure_percent: 15   # the share of failed handshakes above which the shared listener pauses
    min_handshakes: 50        # the fewest handshakes that this share is judged on
    handshake_window: 10s     # the span over which handshakes are counted
    handshake_pause: 10s      # how long the shared listener then takes no new connections
    framing_errors: 3         # broken frames on one connection that get it slowed
    framing_window: 1s        # the span over which broken frames are counted
    framing_pace: 1s          # a slowed connection gets one request in this long
    framing_slow_for: 30s     # how long it stays slowed after its last broken frame

  sharing:                    # the port for your other machines: TLS 1.3, and certificates from `sigil share`
    listen:                   # an address such as 0.0.0.0:7446; sharing is off unless it is set
    names: []                 # names that lead here, beyond this machine's host name and addresses
    valid_for: 365d           # how long a new client certificate lasts

  local:                      # the sandbox on this machine
    slots: 440                # capabilities resident at once
    total_memory_mb: 1024     # for all residents, busy or idle
    memory_wait: 5s           # how long a call waits for room in that, before the largest resident is stopped
    memory_mb: 128            # for one capability
    max_memory_mb: 512        # the most memory that a capability may ask for
    cpu_time: 2s              # for one call
    max_cpu_time: 60s         # the most CPU time that a capability may ask for
    slow_call: 300ms          # CPU time above which a call is logged as slow
    timeout: 30s              # how long a call may go without an answer, or a stream without a chunk
    max_timeout: 10m          # the longest timeout that a capability may ask for

  packages:                   # the npm packages that capabilities import
    enabled: true             # whether a deploy may import packages
    registry:                 # a registry's URL. Empty is the one in your npm settings, or else npm's own
    timeout: 2m               # for finding, downloading and bundling one deploy's packages
    max_count: 500            # packages that one deploy may need, with their dependencies
    unpacked_mb: 500          # for one deploy's packages, unpacked
    bundle_mb: 16             # for the code that one deploy takes from its packages
    cache_mb: 300             # for the downloads that are kept for later deploys

  worker_pool:                # the backend with one Cloudflare Worker for each resident
    total_quota: 500          # scripts in the account; on the Free plan all four are scaled to 100
    system_reserved: 5        # scripts set aside for our gateway, dispatcher and published Workers
    user_reserved: 50         # scripts set aside for your own
    safety_margin: 5          # newcomers that may go in before their victims are deleted
    invoke: forward           # forward passes calls on; redirect sends callers to a signed URL
    link_ttl: 30s             # how long such a signed URL lasts

  dynamic:                    # the backend with one gateway Worker that loads code
    slots: 440                # capabilities that count as resident at once

  cloudflare:                 # the account; `sigil cloudflare connect` fills in its id, token and plan
    account_id: ""            # 32 letters and digits, as in the address of Cloudflare's dashboard
    token: secret:cloudflare  # where the API token is kept: secret:NAME or env:NAME
    plan: paid                # the Workers plan: paid or free
    api_base: https://api.cloudflare.com/client/v4   # the address of Cloudflare's API
    workers_url: "https://{name}.{subdomain}.workers.dev"   # where a Worker answers
    api_budget: 1000          # API calls in five minutes; Cloudflare allows 1200
    api_timeout: 15s          # for one attempt at an API call
    patience: 30s             # for all attempts at an API call, and for room on the account
    propagation: 60s          # how long an uploaded Worker may take to answer
    d1: {}                    # what D1:NAME means, as in {NAME: database-id}
    r2: {}                    # what R2:NAME means, as in {NAME: bucket}

  eviction:                   # who leaves when the slots are full
    priority: [ephemeral_expired, ephemeral, normal, persistent]   # the order in which the types are evicted

  scheduler:                  # waiting for a slot, and the alert for thrashing
    queue_limit: 1024         # calls that may wait for a slot
    queue_timeout: 30s        # how long a call waits for a slot
    yield_after: 1s           # after this wait, a resident that is never idle makes way for the queue
    save_every: 5s            # how often call counts, the LRU order and the history are saved
    thrash_returns: 20        # evicted capabilities that are called back, before an alert
    thrash_window: 60s        # the span over which those are counted

  prewarm:                    # paging in the most called capabilities before they are asked for
    count: 20                 # how many; 0 turns it off
    every: 1h                 # how often, beside once at the start
    half_life: 24h            # a call counts half as much after this long

  agents:                     # what each agent may use
    max_agents: 8             # how many agents there can be
    deploy_cooldown: 5s       # an agent's wait between two deploys
    kv_quota_mb: 100          # for all of one agent's KV stores
    d1_quota_mb: 500          # for all of one agent's D1 databases on this machine
    kv_lock_time: 3s          # the longest that a call keeps others from a KV key that it has read
    kv_gate_time: 250ms       # the longest that it keeps them from reading its agent's other keys
    daily_tokens: 0           # model tokens for each agent, by UTC days; 0 is no cap
    daily_tokens_for:         # exceptions to the daily cap, as in { alice: 2000000 }
    daily_usd: 0              # dollars that each agent may spend on models, by UTC days; 0 is no cap
    daily_usd_for:            # exceptions to the daily cap in dollars, as in { alice: 5 }
    monthly_usd: 0            # dollars that each agent may spend on models, by UTC months; 0 is no cap
    monthly_usd_for:          # exceptions to the monthly cap, as in { alice: 100 }
    upstreams_for:            # the only upstreams that an agent may use, as in { alice: [laptop] }

  ephemeral:                  # capabilities that expire
    max_per_agent: 20         # live ones that an agent may have
    default_ttl: 3600         # the life of one that is deployed without a `ttl`
    max_ttl: 86400            # the longest `ttl` that a deploy may ask for

  schedules:                  # capabilities that run by themselves
    min_interval: 1m          # the least time between two runs that a schedule may ask for
    max_running: 16           # runs at once; the others wait their turn
    wake_delay: 10s           # how long a missed run waits for the network, after a sleep or a start
    alert_after: 3            # failed runs in a row that raise an alert

  inbox:                      # what capabilities tell you with NOTIFY
    per_minute: 10            # how many one capability may send in a minute
    items: 1000               # how many are kept; the capability with the most loses its oldest

  search:                     # how agents find capabilities; search by words always works
    meaning: false            # also search by meaning, with a model of 90 MB that is downloaded and run here
    model: sentence-transformers/all-MiniLM-L6-v2 # a BERT sentence model, by its name on the hub
    hub:                      # a mirror's URL. Empty is HF_ENDPOINT, or else Hugging Face
    folder:                   # a model that is on this machine already, in place of a download
    min_similarity: 20        # a meaning that is less alike than this many percent is no match
    timeout: 1s               # a search waits this long for the model, and then goes by words

  mcp:                        # the tools that agents use through MCP, and your MCP servers
    wait: 45s                 # a call that takes longer is answered with an id, and goes on
    result_kb: 20             # a longer result is cut, and read in parts
    others_kb: 6              # for the list of other capabilities that follows a search's matches; 0 leaves it out
    slots: 8                  # how many of your servers run at once
    memory_mb: 1024           # for all their processes; idle ones are evicted to keep within it
    idle: 10m                 # a server that has had no call for this long is evicted, unless it is persistent
    start_timeout: 2m         # for a server to start and list its tools
    timeout: 5m               # for a tool to answer or report progress
    # An example, which is not a default:
    #   servers:
    #     files: { command: [npx, -y, "@modelcontextprotocol/server-filesystem", /data], agents: ["*"] }
    #     tracker: { url: "https://tracker.example/mcp", agents: [alice], allow: ["create_*"] }
    servers:                  # your MCP servers

  breaker:                    # when a capability or an upstream is cut off, and for how long
    consecutive_failures: 5   # failures in a row that open a breaker
    failure_percent: 50       # the share of failed calls that also opens it
    min_calls: 10             # the fewest calls that this share is judged on
    window: 60s               # the span over which calls are counted
    open_for: 10s             # the wait before a probe; it doubles after each one that fails
    max_open_for: 5m          # the longest that this wait gets

  limits:                     # the size of a request
    code_mb: 10               # a capability's source
    body_mb: 100              # one request's body
    all_bodies_mb: 512        # all the bodies that are held whole, not streamed, at one time
    json_depth: 128           # how deeply JSON may nest
    json_values: 1000000      # values in a body that is parsed: the API's, and `execute` input
    dependency_depth: 16      # how deeply dependencies may call one another
    batch_calls: 100          # calls in one batch
    stall: 60s                # how long a client may stop sending its body, or reading ours

  socket:                     # the WebSocket at /_ws
    calls: 128                # calls in progress on one socket
    frame_kb: 1024            # one message, also once inflated; for sockets opened from now on
    window_kb: 256            # how much of a call may be unconfirmed in each direction, unless the client asks otherwise
    chunk_kb: 64              # the most of an answer in one message

  resume:                     # calls that can be paused and resumed
    call_kb: 1024             # how much of one call's answer is held until it is known to have arrived
    http_mb: 16               # what that can grow to over HTTP, which confirms nothing
    agent_mb: 64              # for one agent's calls; a running one counts its whole buffer
    total_mb: 256             # for all agents' calls
    keep_for: 5m              # a paused call is dropped after this long
    token_ttl: 1h             # how long a resume token lasts

  schemas:                    # the folder schemas/, beside this file
    files: 256                # how many files of it are read
    file_kb: 1024             # the largest that one may be

  history:                    # what is kept on disk of the past
    versions: 20              # versions that are kept of each capability
    trash: 7d                 # how long a removed capability can be restored
    audit_entries: 5000       # entries that the audit log keeps
    keep: 7d                  # how long logs, failed calls and scheduled runs are kept
    size_mb: 32               # the room for those: half for logs, and a quarter for each of the others
    runs: 50                  # runs that are kept of each schedule

  traffic:                    # the recent calls; only those that went wrong outlast a restart
    calls: 1000               # how many are kept of each sort: good calls, refusals and failures
    record_bodies: false      # keep the beginning of each body, with secrets and credentials masked
    body_kb: 4                # how much of each body is kept then

  cache:                      # for the capabilities and routes that have `cache`
    memory_mb: 64             # for all cached answers; the least recently used give way
    answer_kb: 1024           # a larger answer is not kept
    keep: 1h                  # past its ttl, an answer serves this long while its source is degraded or open
    timeout_percent: 15       # a source is degraded when more of its calls than this time out
    min_calls: 5              # the fewest calls that this share is judged on
    window: 60s               # the span over which calls are counted

  alerts:                     # how you are told when something trips
    layers: [connection, inference, cache, degradation, guard]   # the layers whose trips raise an alert; also protocol and capability
    desktop: true             # show each as a notification, while the window's program runs
    webhook:                  # a URL that each is posted to, or secret:NAME or env:NAME that holds one
    quiet_for: 15m            # the wait before the same alert is sent again

  # Model servers. An example, which is not a default:
  #   upstreams:
  #     laptop: { preset: ollama }
  #     hosted: { url: "https://api.example.com/v1", key: "secret:HOSTED", model: their-name }
  #   pools:
  #     chat: { upstreams: [laptop, hosted], pick: failover }
  #   routes:
  #     - { model: "*", pool: chat }
  upstreams:                  # the model servers
  pools:                      # groups of upstreams, in the order in which they are tried
  routes:                     # which calls go to which pool

  proxy:                      # calls to models
    workers: 0                # threads that serve the port; 0 is one for each core, up to 8
    connect_timeout: 10s      # for a new connection to an upstream
    idle_timeout: 50s         # an unused upstream connection is kept this long
    held_kb: 1024             # how much of an answer is held back while it could still fail over
    held_for: 60s             # how long a stream that sends nothing but keep-alives is held back
    rest: 2s                  # how long a model is left alone after a 429 with no Retry-After
    max_rest: 5m              # the longest Retry-After that is obeyed
    models_max_age: 1h        # a hosted upstream's list of models is fetched again when a call finds it this old
    models_recheck: 30s       # the same, before a call is refused for a model that is not in the list
    ping_every: 10s           # how often a translated stream that is silent tells its client that it is alive
    stored_responses: 10000   # how many stored responses are remembered, each with its upstream and its agent
    assumed_output: 32000     # the tokens that a call with no max_tokens reserves under a cap
    save_wait: 1s             # how long the end of an answer waits for its count to be saved, under a cap
    usage_days: 90            # how long token counts and costs are kept; the present month always is

  health:                     # probes of the upstreams that are not hosted APIs
    every: 10s                # how often each is probed
    recheck: 2s               # the wait for the next probe after one has failed
    timeout: 5s               # for one probe
    failures: 3               # failed probes in a row that take it out of its pools, until one passes
    abandoned_after: 5s       # a caller that hangs up after this much silence casts doubt on its upstream
    stalled_for: 1m           # how long an upstream comes last in its pools, after `failures` such hang-ups in a row

  timeouts:                   # how long an upstream may take, by its `profile`
    realtime:                 # for upstreams that must answer at once
      slow: 300ms             # silence in a stream that raises an alert
      first_output: 2s        # silence before any output that sends the call to the next upstream
      stuck: 30s              # silence in a stream that ends the call
      total: 30s              # for the whole of a call that does not stream
    hosted:                   # for hosted APIs
      slow: 10s               # silence in a stream that raises an alert
      first_output: 2m        # silence before any output that sends the call to the next upstream
      stuck: 5m               # silence in a stream that ends the call
      total: 10m              # for the whole of a call that does not stream
    local:                    # for servers on your own machines
      slow: 60s               # silence in a stream that raises an alert
      first_output: 5m        # silence before any output that sends the call to the next upstream
      stuck: 10m              # silence in a stream that ends the call
      total: 10m              # for the whole of a call that does not stream

  inference:                  # the queues of upstreams with `budget` or `batching`, and of daily caps
    expected_output: 1024     # the most of a call's max_tokens that counts against a `budget`
    gpu_least_calls: 4        # this many calls fit under `budget: gpu` together, however long their prompts are
    queue_limit: 256          # calls that may wait for one upstream
    queue_timeout: 10m        # how long a call waits for one upstream
    overflow_wait: 200ms      # a call that has waited this long in a long queue goes to the pool's `light`
    overflow_waiting: 50      # the waiting calls that make a queue long

  demotion:                   # moving a slow or failing upstream down, in pools with `demote: true`
    every: 15s                # how often each upstream is checked
    window: 5m                # the span of calls that a check looks at
    checks: 3                 # slow checks in a row that demote it
    p99: 800ms                # a check is slow when the p99 latency is above this
    gpu_use_percent: 30       # slowness counts only while GPU use is under this, or unknown
    failure_percent: 5        # one check that finds more failures than this also demotes it
    min_calls: 20             # the fewest calls that this share is judged on

  isolation:                  # sparing a GPU that is short of memory, for upstreams with `gpu`
    every: 1s                 # how often the GPU is read
    memory_percent: 92        # the memory use above which its upstreams take no calls
    hold: 5s                  # how long it has to stay above; and as long below, to come back

  batching:                   # shrinking the batch under strain, for upstreams with `batching`
    window: 5s                # the span of calls that is judged together
    windows: 3                # bad windows in a row that shrink the batch
    latency: 120ms            # a bad window has a mean latency above this
    error_percent: 5          # a bad window also has at least this share of errors
    step_percent: 15          # how much the batch shrinks or grows at a time

  toxicity:                   # the model for routes with `guard: { toxicity: true }`; fetched only then
    model: unitary/toxic-bert # its name on the model hub
    hub:                      # a mirror's URL. Empty is HF_ENDPOINT, or else Hugging Face
    folder:                   # a model that is on this machine already, in place of `model` and `hub`
    threshold: 80             # a sentence is a hit when any label scores this many percent
    timeout: 10s              # for one sentence's score, with its wait
