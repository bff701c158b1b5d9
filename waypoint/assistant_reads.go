package waypoint

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var errInvalidRead = &Problem{Code: CodeInvalidRead, ID: "read"}

// Operations returns the part of the manifest that a user may use.
func (h *Host) Operations(ctx context.Context, principal string) ([]Operation, error) {
	var permitted []Operation
	verdicts := map[string]error{}
	for _, o := range h.config.Manifest {
		err, asked := verdicts[o.Permission]
		if !asked {
			err = h.permit(ctx, principal, o.ID)
			verdicts[o.Permission] = err
		}
		if err == nil {
			permitted = append(permitted, o)
		} else if !errors.Is(err, ErrPermission) {
			return nil, err
		}
	}
	return permitted, nil
}

// Read makes one of the manifest's reads on the server, as a user, and returns only
// the low fields of the object or objects that it answers.
func (h *Host) Read(ctx context.Context, principal, operation string, query map[string]string) (jsontext.Value, error) {
	o, err := h.checkRead(ctx, principal, operation, query)
	if err != nil {
		return nil, err
	}
	if h.config.Send == nil {
		return nil, errInvalidRead.because("this host makes no reads of its own")
	}
	target := o.Path
	if len(query) > 0 {
		filters := url.Values{}
		for name, value := range query {
			filters.Set(name, value)
		}
		target += "?" + filters.Encode()
	}
	response, err := h.send(ctx, principal, Request{Method: o.Method, Path: target})
	switch {
	case err != nil:
		return nil, applicationError("Send", err)
	case response.Status/100 != 2:
		return nil, errInvalidRead.because("%s answered with status %d", o.ID, response.Status)
	}
	return o.project(response.Body)
}

func (h *Host) send(ctx context.Context, principal string, request Request) (response Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.config.StepTimeout)
	defer cancel()
	err = contain(func() (err error) {
		response, err = h.config.Send(ctx, principal, request)
		return err
	})
	return response, err
}

func (h *Host) checkRead(ctx context.Context, principal, operation string, query map[string]string) (Operation, error) {
	o := h.operations[operation]
	if o.Kind != KindRead {
		return o, errInvalidRead.because("the manifest has no read %q", clip(operation, 100))
	}
	for _, name := range sortedKeys(query) {
		if o.Fields[name] != Low || !slices.Contains(o.Filterable, name) {
			return o, errInvalidRead.because("%s cannot be filtered by %q", o.ID, clip(name, 100))
		}
		if query[name] == "" {
			return o, errInvalidRead.because("the filter %q is empty", name)
		}
	}
	return o, h.permit(ctx, principal, o.ID)
}

// project keeps the members that an assistant may see.
func (o Operation) project(result jsontext.Value) (jsontext.Value, error) {
	visible := func(item jsontext.Value) Values {
		var members Values
		_ = json.Unmarshal(item, &members) // anything but an object has no members
		maps.DeleteFunc(members, func(name string, _ jsontext.Value) bool {
			return o.Fields[name] != Low || !slices.Contains(o.Returns, name)
		})
		return members
	}
	if !result.IsValid() {
		return nil, errInvalidRead.because("%s did not answer with JSON", o.ID)
	}
	var items []jsontext.Value
	if result.Kind() != '[' || json.Unmarshal(result, &items) != nil {
		return Value(visible(result)), nil
	}
	rows := make([]Values, len(items))
	for i, item := range items {
		rows[i] = visible(item)
	}
	return Value(rows), nil
}
