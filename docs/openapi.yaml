openapi: 3.1.0
info:
  title: A frontdesk line
  version: 0.1.0
  summary: Discovery, OAuth, skills over MCP and A2A, receipts, and the owner's API.
  description: >-
    The feedback inbox describes itself at /api/v1/openapi.json. Any route may answer 503 with Retry-After while the
    database is unavailable, in which case nothing was done.
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8787
security:
  - owner: []

paths:
  /.well-known/dmi.json:
    get:
      tags: [discovery]
      summary: The signed manifest, with each skill's schema and mandate
      security: []
      responses: &document
        "200": {$ref: "#/components/responses/Object"}
        "304": {description: If-None-Match holds the current ETag.}
        "429": {$ref: "#/components/responses/Error"}
  /.well-known/agent-card.json:
    get: {tags: [discovery], summary: The signed A2A agent card, security: [], responses: *document}
  /.well-known/playbakk.json:
    get: {tags: [discovery], summary: The line's descriptor, security: [], responses: *document}
  /.well-known/playbakk/receipt-key.json:
    get: {tags: [discovery], summary: "The line's public keys, the current one first", security: [], responses: *document}
  /.well-known/agentfeedback.json:
    get:
      tags: [discovery]
      summary: Where the feedback inbox is, if the line has one
      security: []
      responses:
        "200": {$ref: "#/components/responses/Object"}
  /.well-known/oauth-authorization-server:
    get:
      tags: [oauth]
      summary: RFC 8414 metadata
      security: []
      responses: &metadata
        "200": {$ref: "#/components/responses/Object"}
        "429": {$ref: "#/components/responses/Error"}
  /.well-known/oauth-protected-resource:
    get: {tags: [oauth], summary: RFC 9728 metadata of the MCP endpoint, security: [], responses: *metadata}
  /.well-known/oauth-protected-resource/agentline/mcp:
    get: {tags: [oauth], summary: RFC 9728 metadata of the MCP endpoint, security: [], responses: *metadata}
  /.well-known/oauth-protected-resource/agentline/a2a:
    get: {tags: [oauth], summary: RFC 9728 metadata of the A2A endpoint, security: [], responses: *metadata}

  /oauth/register:
    post:
      tags: [oauth]
      summary: Register a public client (RFC 7591)
      security: []
      requestBody:
        content:
          application/json:
            schema:
              required: [redirect_uris]
              properties:
                client_name: {type: string}
                redirect_uris: {type: array, items: {type: string}, minItems: 1, maxItems: 5}
      responses:
        "201": {description: The client., content: {application/json: {schema: {required: [client_id]}}}}
        4XX: {$ref: "#/components/responses/OAuthError"}
  /oauth/authorize:
    get:
      tags: [oauth]
      summary: Ask for the owner's consent
      security: []
      parameters:
        - {in: query, name: response_type, required: true, schema: {enum: [code]}}
        - {in: query, name: client_id, required: true, schema: {type: string}}
        - {in: query, name: redirect_uri, required: true, schema: {type: string}}
        - {in: query, name: code_challenge, required: true, schema: {type: string}}
        - {in: query, name: code_challenge_method, required: true, schema: {enum: [S256]}}
        - {in: query, name: scope, schema: {type: string}}
        - {in: query, name: state, schema: {type: string}}
        - {in: query, name: resource, schema: {type: string}, description: The origin or one endpoint.}
      responses:
        "302": {description: To the consent page.}
        4XX: {$ref: "#/components/responses/OAuthError"}
  /oauth/token:
    post:
      tags: [oauth]
      summary: Spend a code or a refresh token
      security: []
      requestBody:
        content:
          application/x-www-form-urlencoded: &tokenRequest
            schema:
              required: [grant_type]
              properties:
                grant_type: {enum: [authorization_code, refresh_token]}
                client_id: {type: string, description: Or the user name of Basic authentication.}
                code: {type: string}
                code_verifier: {type: string}
                redirect_uri: {type: string}
                refresh_token: {type: string}
                resource: {type: string}
          application/json: *tokenRequest
      responses:
        "200":
          description: An access token for an hour and a refresh token for 30 days.
          content: {application/json: {schema: {required: [access_token, token_type, expires_in, refresh_token, scope]}}}
        4XX: {$ref: "#/components/responses/OAuthError"}
  /oauth/revoke:
    post:
      tags: [oauth]
      summary: End an access token, or a refresh token with its grant
      security: []
      requestBody:
        content: {application/x-www-form-urlencoded: {schema: {required: [token], properties: {token: {type: string}}}}}
      responses:
        "200": {$ref: "#/components/responses/Object"}
        4XX: {$ref: "#/components/responses/OAuthError"}

  /agentline/mcp:
    post:
      tags: [agents]
      summary: MCP 2025-06-18, 2025-11-25 or 2026-07-28, in which each skill is a tool
      security: &agents [{}, {agent: [agentline]}, {signature: []}]
      requestBody: &rpcBody
        description: One JSON-RPC 2.0 request, of at most 64 KiB and 64 levels.
        content: {application/json: {schema: {required: [jsonrpc, method]}}}
      responses: &rpc
        "200": {$ref: "#/components/responses/RPC"}
        "202": {description: The request had no id and nothing was done.}
        default: {$ref: "#/components/responses/RPC"}
  /agentline/a2a:
    post: {tags: [agents], summary: "A2A, as 1.0 clients speak it or as the DMI contract does", security: *agents, requestBody: *rpcBody, responses: *rpc}

  /receipts/{id}:
    parameters: &id [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [receipts]
      summary: One receipt, for whoever holds its id
      security: []
      responses:
        "200":
          description: The receipt and its hash.
          content:
            application/json:
              schema:
                required: [receipt, hash, verified, keyId, jwks, line]
                properties: {receipt: {$ref: "#/components/schemas/Receipt"}}
        4XX: {$ref: "#/components/responses/Error"}
  /receipts/{id}/proof:
    parameters: *id
    get:
      tags: [receipts]
      summary: Proof that the receipt is under a signed checkpoint
      security: []
      responses:
        "200": {$ref: "#/components/responses/Object"}
        4XX: {$ref: "#/components/responses/Error"}
  /receipts/checkpoint:
    get:
      tags: [receipts]
      summary: The chain's size and Merkle root, as a signed note
      security: []
      responses:
        "200": {description: The note., content: {text/plain: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /receipts/consistency:
    get:
      tags: [receipts]
      summary: Proof that the chain at one size continues the chain at another
      security: []
      parameters:
        - {in: query, name: from, required: true, schema: {type: integer}}
        - {in: query, name: to, required: true, schema: {type: integer}}
      responses:
        "200": {$ref: "#/components/responses/Object"}
        4XX: {$ref: "#/components/responses/Error"}

  /api/owner/tasks:
    get:
      tags: [owner]
      summary: List tasks
      parameters:
        - {in: query, name: state, schema: {$ref: "#/components/schemas/State"}}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [tasks], properties: {tasks: {items: {$ref: "#/components/schemas/Task"}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/tasks/{id}:
    parameters: *id
    get:
      tags: [owner]
      summary: One task
      responses: &task
        "200": {description: The task as it now stands., content: {application/json: {schema: {$ref: "#/components/schemas/Task"}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/tasks/{id}/approve:
    parameters: *id
    post:
      tags: [owner]
      summary: Run a waiting task; 409 if it is no longer waiting
      requestBody: &decision
        content: {application/json: {schema: {properties: {reason: {type: string, maxLength: 500, description: The caller sees it.}}}}}
      responses: *task
  /api/owner/tasks/{id}/deny:
    parameters: *id
    post: {tags: [owner], summary: Reject a waiting task; 409 if it is no longer waiting, requestBody: *decision, responses: *task}
  /api/owner/messages:
    get:
      tags: [owner]
      summary: List messages and callbacks
      parameters: &paging [{$ref: "#/components/parameters/Limit"}, {$ref: "#/components/parameters/Cursor"}]
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [messages], properties: {messages: {items: {$ref: "#/components/schemas/Message"}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/meetings:
    get:
      tags: [owner]
      summary: List meetings, the last one booked first
      parameters: *paging
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [meetings], properties: {meetings: {items: {$ref: "#/components/schemas/Meeting"}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/meetings/{id}:
    parameters: *id
    delete:
      tags: [owner]
      summary: Cancel a meeting and free its time
      responses: &remove
        "200": {$ref: "#/components/responses/Object"}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/mandate:
    get:
      tags: [owner]
      summary: The authority of every skill
      responses: &mandate
        "200": &mandateBody {description: The mandate., content: {application/json: {schema: {$ref: "#/components/schemas/Mandate"}}}}
        4XX: {$ref: "#/components/responses/Error"}
    put: {tags: [owner], summary: Replace the authority of the skills named, requestBody: *mandateBody, responses: *mandate}
  /api/owner/presence:
    get:
      tags: [owner]
      summary: Presence and quiet hours
      responses: &presence
        "200": &presenceBody {description: The presence., content: {application/json: {schema: {$ref: "#/components/schemas/Presence"}}}}
        4XX: {$ref: "#/components/responses/Error"}
    put: {tags: [owner], summary: Replace presence and quiet hours, requestBody: *presenceBody, responses: *presence}
  /api/owner/hours:
    get:
      tags: [owner]
      summary: Working hours
      responses: &hours
        "200": &hoursBody {description: The hours., content: {application/json: {schema: {$ref: "#/components/schemas/Hours"}}}}
        4XX: {$ref: "#/components/responses/Error"}
    put: {tags: [owner], summary: Replace the working hours, requestBody: *hoursBody, responses: *hours}
  /api/owner/retention:
    get:
      tags: [owner]
      summary: How long things are kept
      responses: &retention
        "200": &retentionBody {description: The retention., content: {application/json: {schema: {$ref: "#/components/schemas/Retention"}}}}
        4XX: {$ref: "#/components/responses/Error"}
    put: {tags: [owner], summary: Replace the retention, requestBody: *retentionBody, responses: *retention}
  /api/owner/upgrade-codes:
    post:
      tags: [owner]
      summary: Issue a code that binds one request to a voice call
      requestBody:
        content: {application/json: {schema: {required: [callId], properties: {callId: {type: string, maxLength: 200}}}}}
      responses:
        "200": {description: Six digits that last five minutes., content: {application/json: {schema: {required: [code, expiresAt]}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/receipts:
    get:
      tags: [owner]
      summary: The whole chain, oldest first
      responses:
        "200": {description: One receipt a line., content: {application/x-ndjson: {schema: {type: string}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/consents:
    get:
      tags: [owner]
      summary: List the clients that wait for consent
      parameters: *paging
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [consents], properties: {consents: {items: {required: [id, clientId, clientName, redirectUri, expiresAt]}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/consents/{id}/approve:
    parameters: *id
    post:
      tags: [owner]
      summary: Give a client a grant
      requestBody: &consentBody
        content: {application/json: {schema: {properties: {vendor: {type: string, description: What the mandate will know the client by.}}}}}
      responses: &consent
        "200": {description: Where the client's browser goes., content: {application/json: {schema: {required: [redirect]}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/consents/{id}/deny:
    parameters: *id
    post: {tags: [owner], summary: Refuse a client, requestBody: *consentBody, responses: *consent}
  /api/owner/grants:
    get:
      tags: [owner]
      summary: List grants
      parameters: *paging
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [grants], properties: {grants: {items: {required: [id, clientId, clientName, createdAt, expiresAt]}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/grants/{id}:
    parameters: *id
    delete: {tags: [owner], summary: Revoke a grant and its tokens, responses: *remove}
  /api/owner/keys:
    get:
      tags: [owner]
      summary: List trusted operator keys
      parameters: *paging
      responses:
        "200":
          description: A page.
          content: {application/json: {schema: {required: [keys], properties: {keys: {items: {$ref: "#/components/schemas/OperatorKey"}}, nextCursor: {type: string}}}}}
        4XX: {$ref: "#/components/responses/Error"}
    post:
      tags: [owner]
      summary: Trust an operator's key
      requestBody: &keyBody {description: The key., content: {application/json: {schema: {$ref: "#/components/schemas/OperatorKey"}}}}
      responses:
        "201": *keyBody
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/keys/{id}:
    parameters: *id
    delete: {tags: [owner], summary: Stop trusting a key, responses: *remove}
  /api/owner/feedback-keys:
    get:
      tags: [owner]
      summary: List the feedback inbox's keys, without their secrets
      parameters: *paging
      responses:
        "200": {$ref: "#/components/responses/Object"}
        4XX: {$ref: "#/components/responses/Error"}
    post:
      tags: [owner]
      summary: Make a key for the feedback inbox
      requestBody:
        content: {application/json: {schema: {required: [scope], properties: {scope: {enum: [submit, triage, admin]}, project: {type: string}}}}}
      responses:
        "201": {description: The key is shown only here., content: {application/json: {schema: {required: [id, key]}}}}
        4XX: {$ref: "#/components/responses/Error"}
  /api/owner/feedback-keys/{id}:
    parameters: *id
    delete: {tags: [owner], summary: Revoke a feedback key, responses: *remove}

components:
  securitySchemes:
    owner: {type: http, scheme: bearer, description: "The owner token, or whatever the host's Owner function accepts."}
    signature: {type: apiKey, in: header, name: Signature, description: "RFC 9421 or the DMI scheme, with a key that the owner trusts."}
    agent:
      type: oauth2
      flows:
        authorizationCode: {authorizationUrl: /oauth/authorize, tokenUrl: /oauth/token, scopes: {agentline: Ask for skills as a verified caller}}
  parameters:
    ID: {in: path, name: id, required: true, schema: {type: string}}
    Limit: {in: query, name: limit, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
    Cursor: {in: query, name: cursor, schema: {type: string}, description: The previous page's nextCursor.}
  responses:
    Object: {description: A JSON object., content: {application/json: {schema: {type: object}}}}
    Error: {description: The cause., content: {application/json: {schema: {required: [error], properties: {error: {type: string}}}}}}
    OAuthError: {description: An RFC 6749 error., content: {application/json: {schema: {required: [error, error_description]}}}}
    RPC:
      description: A JSON-RPC result or error. A 401 has WWW-Authenticate, and a 429 Retry-After.
      content: {application/json: {schema: {required: [jsonrpc, id]}}}
  schemas:
    Decision: {enum: [ALLOW, STEP_UP, DENY]}
    State: {enum: [working, running, completed, rejected, failed, canceled], description: A working task waits for the owner.}
    Time: {type: string, format: date-time}
    TimeOfDay: {type: string, pattern: "^[0-2][0-9]:[0-5][0-9]$"}
    Caller:
      additionalProperties: false
      properties:
        identity:
          description: What is proven. An anonymous caller has none.
          required: [id]
          properties: {id: {type: string}, name: {type: string}, vendor: {type: string}, credential: {type: string}}
        claims:
          description: What the caller says of itself.
          properties: {vendor: {type: string}, name: {type: string}, onBehalfOf: {type: string}}
        address: {type: string}
    Task:
      required: [id, contextId, skill, state, caller, args, decision, receipts, createdAt, updatedAt]
      additionalProperties: false
      properties:
        id: {type: string}
        contextId: {type: string}
        skill: {type: string}
        state: {$ref: "#/components/schemas/State"}
        caller: {$ref: "#/components/schemas/Caller"}
        args: {type: object}
        preview: {properties: {changes: {items: {required: [subject, field, before, after]}}, ref: {type: string}}}
        callId: {type: string}
        decision: {$ref: "#/components/schemas/Decision"}
        decidedBy: {type: string}
        reason: {type: string}
        result: {type: object}
        receipts: {type: array, items: {type: string}}
        argsSalt: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        updatedAt: {$ref: "#/components/schemas/Time"}
        deadline: {$ref: "#/components/schemas/Time"}
    Message:
      required: [id, skill, text, caller, taskId, at]
      additionalProperties: false
      properties:
        id: {type: string}
        skill: {enum: [leave_message, request_callback]}
        text: {type: string}
        from: {type: string}
        onBehalfOf: {type: string}
        callback: {type: string}
        urgency: {enum: [low, normal, high]}
        caller: {$ref: "#/components/schemas/Caller"}
        taskId: {type: string}
        at: {$ref: "#/components/schemas/Time"}
    Meeting:
      required: [id, start, end, durationMin, topic, caller, taskId, bookedAt]
      additionalProperties: false
      properties:
        id: {type: string}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        durationMin: {type: integer}
        topic: {type: string}
        onBehalfOf: {type: string}
        caller: {$ref: "#/components/schemas/Caller"}
        taskId: {type: string}
        bookedAt: {$ref: "#/components/schemas/Time"}
    Mandate:
      description: By the skill's id. Of the rules that match, the strictest wins; with none, the default.
      additionalProperties:
        required: [default]
        additionalProperties: false
        properties:
          default: {$ref: "#/components/schemas/Decision"}
          rules:
            maxItems: 50
            items:
              required: [effect]
              additionalProperties: false
              properties:
                effect: {$ref: "#/components/schemas/Decision"}
                when:
                  additionalProperties: false
                  properties:
                    tiers: {type: array, minItems: 1, items: {enum: [declared, verified, observed, inferred]}}
                    vendors: {type: array, minItems: 1, items: {type: string}}
                    maxMinutes: {type: integer, minimum: 1, maximum: 2147483647}
    Presence:
      additionalProperties: false
      properties:
        published: {type: boolean, description: Puts the rest in the manifest.}
        acceptingCalls: {type: boolean}
        reachable: {type: boolean}
        quiet:
          properties: {start: {$ref: "#/components/schemas/TimeOfDay"}, end: {$ref: "#/components/schemas/TimeOfDay"}, timeZone: {type: string}}
    Hours:
      required: [days, start, end]
      additionalProperties: false
      properties:
        days: {type: array, items: {type: integer, minimum: 0, maximum: 6}, description: Sunday is 0.}
        start: {$ref: "#/components/schemas/TimeOfDay"}
        end: {$ref: "#/components/schemas/TimeOfDay"}
        timeZone: {type: string, description: An IANA name; empty is UTC.}
    Retention:
      description: In days; 0 is for ever.
      propertyNames: {enum: [taskDays, messageDays, conversationDays, feedbackDays]}
      additionalProperties: {type: integer, minimum: 0, maximum: 36500}
    OperatorKey:
      required: [jwk]
      properties:
        id: {type: string}
        jwk: {required: [kty, crv, x], description: An Ed25519 public key (RFC 8037).}
        vendor: {type: string}
        allowUnsignedBody: {type: boolean}
        thumbprint: {type: string, readOnly: true}
    Receipt:
      required: [payload, signature, keyId]
      properties:
        payload:
          required: [v, id, at, prev, actor, action, decision, reasons]
          properties:
            prev: {type: [string, "null"], description: The hash of the receipt before.}
            decision: {$ref: "#/components/schemas/Decision"}
        signature: {type: string, description: "Ed25519 over the payload in RFC 8785 form, in base64url."}
