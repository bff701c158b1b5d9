package mcp

// framing is what 2026-07-28 adds to a result.
type framing struct {
	ResultType string `json:"resultType,omitzero"`
	LifetimeMS int    `json:"ttlMs,omitzero"`
	CacheScope string `json:"cacheScope,omitzero"`
	Meta       struct {
		Server Implementation `json:"io.modelcontextprotocol/serverInfo"`
	} `json:"_meta,omitzero"`
}

// greeting answers both initialize and server/discover.
type greeting struct {
	framing
	Version      Revision   `json:"protocolVersion,omitzero"`
	Supported    []Revision `json:"supportedVersions,omitzero"`
	Capabilities struct {
		Tools struct{} `json:"tools"`
	} `json:"capabilities"`
	Info         Implementation `json:"serverInfo,omitzero"`
	Instructions string         `json:"instructions,omitzero"`
}

type toolList struct {
	framing
	Tools []Tool `json:"tools"`
}

type callResult struct {
	framing
	Content    [1]textContent `json:"content"`
	Structured any            `json:"structuredContent,omitzero"`
	IsError    bool           `json:"isError"`
}

type textContent struct {
	Type string `json:"type"`
	Text string `json:"text"`
}
