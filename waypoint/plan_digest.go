package waypoint

import (
	"strconv"
	"strings"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// netstrings writes each item as its length, a colon, its bytes and a comma.
type netstrings []byte

func (n *netstrings) add(items ...string) {
	for _, item := range items {
		*n = append(append(append(strconv.AppendInt(*n, int64(len(item)), 10), ':'), item...), ',')
	}
}

func (n *netstrings) addList(items []string) {
	n.add(strconv.Itoa(len(items)))
	n.add(items...)
}

// RequestDigest returns what a request's Digest should be.
func RequestDigest(request CanonicalRequest) string {
	headers := map[string]string{}
	for name, value := range request.Headers {
		headers[strings.ToLower(name)] = value
	}
	var items netstrings
	items.add("request/1", request.Method, request.Path, strconv.Itoa(len(headers)))
	for _, name := range sortedKeys(headers) {
		items.add(name, headers[name])
	}
	items.add(request.Body)
	return canonical.Hash(items)
}

// PlanDigest returns what the Digest of a final plan with these steps should be.
func PlanDigest(planID string, steps []Step) string {
	var items netstrings
	items.add("plan/1", planID, strconv.Itoa(len(steps)))
	for _, s := range steps {
		items.add(s.ID, s.Operation, s.Resource)
		items.addList(s.Rows)
		items.addList(s.Fields)
		stepUp := "0"
		if s.StepUp {
			stepUp = "1"
		}
		items.add(string(s.Tier), s.Undo, stepUp, RequestDigest(*s.Request))
	}
	return canonical.Hash(items)
}
