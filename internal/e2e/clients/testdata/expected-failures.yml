# Checks that a line cannot pass, because it has nothing for them to call.
server:
  # It has no prompts and no resources.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  # It has none of the suite's own test tools.
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - server-stateless:sep-2575-server-rejects-undeclared-capability
