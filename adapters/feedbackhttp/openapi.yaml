# openapi.go adds the query parameters, the server and the kinds' schemas.
openapi: 3.1.1
info:
  title: AgentFeedback API, as frontdesk serves it
  version: '1.0'
  license: {name: MIT, identifier: MIT}
  description: >-
    An inbox where agents report what got in their way. A key has the scope submit, triage or admin, each including those
    before it, and may be confined to one project. A request outside its key's scope is answered with 401.
security: [{bearer: []}, {apiKey: []}]

x-shared:
  - &public {X-Request-Id: {$ref: '#/components/headers/RequestId'}}
  - &private {<<: *public, Cache-Control: {$ref: '#/components/headers/NoStore'}}
  - &located {<<: *private, Location: {required: true, description: The submission's path., schema: {type: string}}}
  - &error {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  - &id [{name: id, in: path, required: true, description: The submission's id., schema: {type: integer, minimum: 1}}]
  - &open
    '405': {$ref: '#/components/responses/MethodNotAllowed'}
    '500': {$ref: '#/components/responses/InternalError'}
  - &keyed
    <<: *open
    '401': {$ref: '#/components/responses/Unauthorized'}
    '429': {$ref: '#/components/responses/RateLimited'}
    '503': {$ref: '#/components/responses/Unavailable'}
  - &checked
    <<: *keyed
    '400': {$ref: '#/components/responses/BadRequest'}
  - &message {required: true, content: {application/json: {schema: {type: object, description: One JSON-RPC 2.0 message.}}}}
  - &mcp
    <<: *keyed
    '200': {description: The JSON-RPC response., headers: *private, content: {application/json: {schema: {type: object, required: [jsonrpc, id]}}}}
    '202': {description: The message needed no response., headers: *private}
    '400':
      description: The transport was misused. From protocol 2026-07-28, a fault within the message is a JSON-RPC error.
      headers: *private
      content: {application/json: {schema: {oneOf: [{$ref: '#/components/schemas/Error'}, {$ref: '#/components/schemas/JsonRpcError'}]}}}
    '404':
      description: An unknown method, from protocol 2026-07-28. Before that it is a 400.
      headers: *private
      content: {application/json: {schema: {$ref: '#/components/schemas/JsonRpcError'}}}
    '413': {$ref: '#/components/responses/TooLarge'}
    '415': {description: Content-Type is not application/json., headers: *private, content: *error}

paths:
  /api/v1/submissions:
    post:
      operationId: createSubmission
      summary: File a report
      description: Scope submit. Any JSON object of up to 10 MiB is stored; what does not fit the envelope is mended or moved, with a warning.
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/Envelope'}}}}
      responses:
        <<: *checked
        '201': {description: It was stored., headers: *located, content: {application/json: {schema: {$ref: '#/components/schemas/CreateResponse'}}}}
        '200': {description: It repeats a stored one., headers: *located, content: {application/json: {schema: {$ref: '#/components/schemas/CreateResponse'}}}}
        '409': {$ref: '#/components/responses/Conflict'}
        '413': {$ref: '#/components/responses/TooLarge'}
    get:
      operationId: listSubmissions
      summary: List or search submissions
      description: Scope triage. A page ends early if its records pass 32 MiB; has_more and the cursor still hold.
      responses:
        <<: *checked
        '200': {description: A page., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/ListResponse'}}}}
  /api/v1/submissions/{id}:
    get:
      operationId: getSubmission
      summary: Read one submission
      description: Scope triage.
      parameters: *id
      responses:
        <<: *checked
        '200': {description: The submission., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}}
        '404': {$ref: '#/components/responses/NotFound'}
    patch:
      operationId: markSubmission
      summary: Mark or reopen one submission
      description: Scope triage.
      parameters: *id
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/ProcessingMark'}}}}
      responses:
        <<: *checked
        '200': {description: The submission as it now stands., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '413': {$ref: '#/components/responses/TooLarge'}
    delete:
      operationId: redactSubmission
      summary: Erase a submission's content
      description: Scope admin. The summary, context and payload go for good; the hash stays, so a replay is still recognised.
      parameters: *id
      responses:
        <<: *checked
        '200': {description: The tombstone., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/Submission'}}}}
        '404': {$ref: '#/components/responses/NotFound'}
  /api/v1/submissions/processed:
    post:
      operationId: markSubmissions
      summary: Mark or reopen up to 500 submissions
      description: Scope triage. One transaction.
      requestBody: {required: true, content: {application/json: {schema: {$ref: '#/components/schemas/BatchMark'}}}}
      responses:
        <<: *checked
        '200': {description: The ids by outcome., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/BatchMarkResponse'}}}}
        '413': {$ref: '#/components/responses/TooLarge'}
  /api/v1/stats:
    get:
      operationId: getStats
      summary: Count submissions
      description: Scope triage. All figures are exact and from one snapshot.
      responses:
        <<: *checked
        '200': {description: The counts., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/Stats'}}}}
  /api/v1/export:
    get:
      operationId: exportSubmissions
      summary: Export submissions
      description: Scope admin. One snapshot, by ascending id. A body without a trailer is incomplete.
      responses:
        <<: *checked
        '200': {description: The export., headers: *private, content: {application/x-ndjson: {schema: {$ref: '#/components/schemas/Ndjson'}}}}
    head:
      operationId: exportSubmissionsHead
      summary: Check an export's parameters
      description: Scope admin.
      responses:
        <<: *checked
        '200': {description: They are valid., headers: *private}
  /api/v1/import:
    post:
      operationId: importSubmissions
      summary: Import an export of up to 32 MiB, or of one record of up to 36 MiB
      description: Scope admin. All is checked before anything is written. Records get new ids; those already here are skipped.
      requestBody: {required: true, content: {application/x-ndjson: {schema: {$ref: '#/components/schemas/Ndjson'}}}}
      responses:
        <<: *checked
        '200': {description: What was added., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/ImportResponse'}}}}
        '413': {$ref: '#/components/responses/TooLarge'}
  /api/v1/schemas:
    get:
      operationId: listSchemas
      summary: List the schemas
      security: []
      responses:
        <<: *open
        '200': {description: Kinds and their versions., headers: *public, content: {application/json: {schema: {$ref: '#/components/schemas/SchemasList'}}}}
  /api/v1/schemas/{kind}/{version}:
    get:
      operationId: getSchema
      summary: Read one schema
      security: []
      parameters:
        - {name: kind, in: path, required: true, description: A kind or "envelope"., schema: {type: string}}
        - {name: version, in: path, required: true, description: Its version., schema: {type: integer, minimum: 1}}
      responses:
        <<: *open
        '200': {description: The JSON Schema., headers: *public, content: {application/schema+json: {schema: {type: object}}}}
        '400': {$ref: '#/components/responses/BadRequest'}
        '404': {$ref: '#/components/responses/NotFound'}
  /api/v1/meta:
    get:
      operationId: getMeta
      summary: Read versions and limits
      description: Any key.
      responses:
        <<: *keyed
        '200': {description: The figures., headers: *private, content: {application/json: {schema: {$ref: '#/components/schemas/Meta'}}}}
  /api/v1/openapi.json:
    get:
      operationId: getOpenApi
      summary: Read this document
      security: []
      responses:
        <<: *open
        '200': {description: The document., headers: *public, content: {application/json: {schema: {type: object}}}}
  /mcp:
    post:
      operationId: postMcp
      summary: Speak MCP
      description: Stateless Streamable HTTP. Each tool needs the scope of its REST operation.
      requestBody: *message
      responses: *mcp
  /mcp/{project}:
    post:
      operationId: postMcpProject
      summary: Speak MCP about one project
      description: Submit, list and stats use the project. It is a convenience; only a key confines a caller.
      parameters: [{name: project, in: path, required: true, description: The project., schema: {type: string}}]
      requestBody: *message
      responses: *mcp
  /skill:
    get:
      operationId: getSkill
      summary: Read the guidance for agents
      security: []
      responses:
        <<: *open
        '200': {description: Markdown., headers: *public, content: {text/markdown: {schema: {type: string}}}}
        '400': {$ref: '#/components/responses/BadRequest'}
  /.well-known/agentfeedback.json:
    get:
      operationId: getDiscovery
      summary: Find the other documents
      security: []
      responses:
        <<: *open
        '200': {description: Their paths., headers: *public, content: {application/json: {schema: {$ref: '#/components/schemas/Discovery'}}}}
  /health:
    get:
      operationId: getHealth
      summary: Ask whether the process is alive
      description: Served at the root of a server that mounts the probes.
      security: []
      responses:
        '200': {description: It is., headers: *public, content: {text/plain: {schema: {type: string, const: OK}}}}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
  /ready:
    get:
      operationId: getReady
      summary: Ask whether it can take requests
      description: Served at the root of a server that mounts the probes.
      security: []
      responses:
        '200': {description: It can., headers: *public, content: {text/plain: {schema: {type: string, const: READY}}}}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}
        '503': {$ref: '#/components/responses/Unavailable'}
  /metrics:
    get:
      operationId: getMetrics
      summary: Read Prometheus metrics
      description: Served at the root of a server that mounts the probes.
      security: []
      responses:
        '200': {description: The metrics., headers: *public, content: {text/plain: {schema: {type: string}}}}
        '405': {$ref: '#/components/responses/MethodNotAllowed'}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    apiKey: {type: apiKey, in: header, name: X-Api-Key}
  headers:
    RequestId: {required: true, description: The caller's own if it is plain; otherwise a new one., schema: {type: string}}
    NoStore: {required: true, schema: {type: string, const: no-store}}
  responses:
    BadRequest: {description: The body is not a JSON object or a value is not valid., headers: *private, content: *error}
    Unauthorized:
      description: No valid key was sent, or the key does not reach this far.
      headers: {<<: *private, WWW-Authenticate: {required: true, schema: {type: string}}}
      content: *error
    NotFound: {description: There is no such thing., headers: *private, content: *error}
    MethodNotAllowed:
      description: The path takes other methods.
      headers: {<<: *private, Allow: {required: true, schema: {type: string}}}
      content: *error
    Conflict: {description: The report's key is in use for other content., headers: *private, content: *error}
    TooLarge: {description: The body is over its limit., headers: *private, content: *error}
    RateLimited: {description: Only a proxy or the host's middleware gives this., headers: *private, content: *error}
    InternalError: {description: The server failed. The message says if a write may have been stored., headers: *private, content: *error}
    Unavailable:
      description: Nothing was stored, and trying again may work.
      headers: {<<: *private, Retry-After: {required: true, schema: {type: string}}}
      content: *error
  schemas:
    Timestamp: {type: string, format: date-time, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$'}
    SubmissionListItem:
      description: A stored report. What is unset is left out. A list has payloads only on request.
      type: object
      additionalProperties: false
      required: [id, uid, kind, schema_version, content_hash, created_at]
      properties:
        id: &positive {type: integer, minimum: 1}
        uid: {type: string, format: uuid}
        kind: &filled {type: string, minLength: 1}
        schema_version: *positive
        key: *filled
        summary: *filled
        machine: *filled
        model: *filled
        harness: *filled
        project: *filled
        occurred_at: &time {$ref: '#/components/schemas/Timestamp'}
        context: {type: object, maxProperties: 32, additionalProperties: &text {type: string}}
        payload: {type: object}
        content_hash: &hash {type: string, pattern: '^[0-9a-f]{64}$'}
        created_at: *time
        processed_at: *time
        redacted_at: *time
        verdict: *filled
        resolution: *filled
        ref: *filled
        processed_by: *filled
    Submission: {$ref: '#/components/schemas/SubmissionListItem', required: [payload]}
    Warning:
      type: object
      additionalProperties: false
      required: [code, pointer, message]
      properties:
        line: {<<: *positive, description: Of an import.}
        code: *filled
        pointer: {type: string, description: 'RFC 6901, into the stored record; ?name is a parameter.'}
        message: *filled
        existing_id: {<<: *positive, description: Of the submission that holds a reused key.}
    Error:
      type: object
      required: [error, message, request_id]
      properties:
        error:
          enum: [bad_request, validation_error, unauthorized, not_found, method_not_allowed, replay_mismatch, request_too_large, rate_limited, internal_error, unavailable]
        message: *filled
        request_id: *filled
        details: &warnings {type: array, maxItems: 100, items: {$ref: '#/components/schemas/Warning'}}
    CreateResponse:
      type: object
      required: [submission, warnings]
      properties:
        submission: {$ref: '#/components/schemas/Submission'}
        warnings: *warnings
    ListResponse:
      type: object
      required: [submissions, limit, total, has_more, next_before_id, next_after_id]
      properties:
        submissions: {type: array, items: {$ref: '#/components/schemas/SubmissionListItem'}}
        limit: *positive
        total: &count {type: integer, minimum: 0}
        has_more: &flag {type: boolean}
        next_before_id: &cursor {type: [integer, 'null']}
        next_after_id: *cursor
    ProcessingMark:
      description: A text that is left out keeps its value, and a blank one clears it. No text may go with processed false.
      type: object
      additionalProperties: false
      properties: &mark
        processed: {type: boolean, default: true}
        verdict: {type: string, x-max-bytes: 64, examples: [fixed, invalid, duplicate, wont_fix, deferred, upstream, unverifiable]}
        resolution: {type: string, minLength: 1, x-max-bytes: 2000}
        ref: {type: string, x-max-bytes: 200}
        processed_by: {type: string, x-max-bytes: 200}
    BatchMark:
      type: object
      additionalProperties: false
      required: [ids]
      properties:
        <<: *mark
        ids: {type: array, minItems: 1, maxItems: 500, items: *positive}
    BatchMarkResponse:
      type: object
      required: [processed, updated, unchanged, not_found]
      properties: {processed: *flag, verdict: *text, updated: &ids {type: array, items: *positive}, unchanged: *ids, not_found: *ids}
    Stats:
      type: object
      required: [total, open, processed, redacted, recurring]
      properties:
        total: *count
        open: *count
        processed: *count
        redacted: *count
        groups:
          type: array
          maxItems: 100
          items:
            type: object
            required: [keys, total, open, processed]
            properties: {keys: {type: object, additionalProperties: {type: [string, integer]}}, total: *count, open: *count, processed: *count}
        recurring:
          type: array
          items:
            type: object
            required: [content_hash, count, first_id, last_id]
            properties: {content_hash: *hash, count: *positive, first_id: *positive, last_id: *positive, summary: *text, kind: *text, project: *text}
        series:
          type: array
          items:
            type: object
            required: [bucket, total, open]
            properties: {bucket: {type: string, format: date}, total: *count, open: *count}
    ImportResponse:
      type: object
      required: [imported, skipped, conflicts, warnings]
      properties:
        imported: *count
        skipped: *count
        conflicts:
          type: array
          items:
            type: object
            description: existing_id is left out if the key's holder is in a project that the caller may not see.
            required: [line, uid, reason]
            properties: {line: *positive, uid: {type: string, format: uuid}, existing_id: *positive, reason: {const: key_mismatch}}
        warnings: *warnings
        first_id: *positive
        last_id: *positive
    Ndjson:
      type: string
      description: A header line with export_format 2, one submission a line, and a trailer with their count and SHA-256.
    SchemasList:
      type: object
      required: [schemas]
      properties:
        schemas: &kinds
          type: array
          items: {type: object, required: [kind, versions], properties: {kind: *filled, versions: *ids}}
    Meta:
      type: object
      required: [service_version, api_version, export_format, dedupe_window_s, limits, kinds, features, client]
      properties:
        service_version: *filled
        api_version: *filled
        export_format: *positive
        dedupe_window_s: *positive
        limits: {type: object, additionalProperties: *positive}
        kinds: *kinds
        features: &texts {type: array, items: *filled}
        client: {type: object, properties: {min_version: *filled, latest_known: *filled}}
    Discovery:
      type: object
      required: [service, version, api_version, openapi, schemas, mcp, skill, auth]
      properties:
        service: {const: agentfeedback}
        version: *filled
        api_version: *filled
        openapi: *filled
        schemas: *filled
        mcp: *filled
        skill: *filled
        auth: {type: object, properties: {modes: *texts}}
    JsonRpcError:
      type: object
      required: [jsonrpc, error]
      properties:
        jsonrpc: {const: '2.0'}
        error: {type: object, required: [code, message], properties: {code: {type: integer}, message: *text}}
