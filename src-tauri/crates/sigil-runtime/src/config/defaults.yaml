# Every key is optional, and these are the defaults. A saved change applies at once.
# Durations are written 5s, 300ms, 10m, or as bare seconds.
sigil:
  backend: local
  listen: 127.0.0.1:7445
  drain_timeout: 30s          # how long running calls get when the app quits

  local:
    slots: 440                # capabilities resident at once
    total_memory_mb: 1024     # for all residents; above it, idle ones are evicted
    memory_mb: 128            # for one capability
    cpu_time: 2s              # for one call
    slow_call: 300ms          # CPU time above which a call is logged as slow
    timeout: 30s              # without an answer, or in a stream without a chunk
    max_timeout: 10m          # the most that a capability may ask for

  eviction:
    priority: [ephemeral_expired, ephemeral, normal, persistent]

  scheduler:
    queue_limit: 1024         # calls that may wait for a slot
    queue_timeout: 30s
    yield_after: 1s           # then a resident that is never idle makes way for the queue
    save_every: 5s            # call counts, LRU order and history
    thrash_returns: 20        # evicted capabilities called back, before an alert...
    thrash_window: 60s        # ...within this long

  prewarm:
    count: 20                 # the most called capabilities; 0 turns it off
    every: 1h
    half_life: 24h            # of a call's weight

  agents:
    max_agents: 8
    deploy_cooldown: 5s
    kv_quota_mb: 100          # for all of one agent's KV stores

  ephemeral:
    max_per_agent: 20
    default_ttl: 3600
    max_ttl: 86400

  breaker:
    consecutive_failures: 5   # opens after this many in a row...
    failure_percent: 50       # ...or this share...
    min_calls: 10             # ...of at least this many calls...
    window: 60s               # ...within this long
    open_for: 10s             # doubles after each failed probe
    max_open_for: 5m

  limits:
    code_mb: 10
    body_mb: 100
    all_bodies_mb: 512        # of those that are held whole, not streamed, at one time
    json_depth: 128
    json_values: 1000000      # in a body that is parsed: the API's, and `execute` input
    dependency_depth: 16
    stall: 60s                # for a client that stops sending its body, or reading ours

  history:
    versions: 20              # kept of each capability
    trash: 7d                 # how long a removed capability can be restored
