package feedback

import "slices"

// Scope is what a key's holder may do. Each scope includes those before it.
type Scope string

// The scopes.
const (
	Submit Scope = "submit" // file reports
	Triage Scope = "triage" // read and mark them
	Admin  Scope = "admin"  // redact, export and import them
)

// rank is zero for an unknown scope.
func (s Scope) rank() int { return 1 + slices.Index([]Scope{Submit, Triage, Admin}, s) }

func (s Scope) covers(needed Scope) bool { return s.rank() >= needed.rank() }

// Access is a scope, over the whole inbox or one project.
type Access struct {
	Scope   Scope  `json:"scope"`
	Project string `json:"project,omitzero"` // empty is every project
}

// As returns the inbox as someone with that access may use it, for a host that
// recognises callers itself. Outside the scope, methods fail with [Unauthorized];
// other projects' submissions do not exist. Access is never widened.
func (in *Inbox) As(access Access) *Inbox {
	if !in.access.Scope.covers(access.Scope) {
		access.Scope = in.access.Scope
	}
	switch project := NormalizeProject(access.Project); {
	case access.Project == "":
		access.Project = in.access.Project
	case project != "" && in.sees(project):
		access.Project = project
	default:
		access.Scope = ""
	}
	return &Inbox{shared: in.shared, access: access, admit: in.admit}
}

// Require returns the error that a method which needs the scope would, so that a
// caller can be refused before its body is read.
func (in *Inbox) Require(needed Scope) error {
	if !in.access.Scope.covers(needed) {
		return Errorf(Unauthorized, "this needs a key with the %s scope, and this key has %q", needed, string(in.access.Scope))
	}
	return nil
}

func (in *Inbox) sees(project string) bool {
	return in.access.Project == "" || in.access.Project == project
}

func (in *Inbox) requireProject(project string) error {
	if !in.sees(project) {
		return Errorf(Unauthorized, "this key is only for the project %s", quoted(in.access.Project))
	}
	return nil
}

// requireWhole guards what cannot be confined to a project.
func (in *Inbox) requireWhole(needed Scope) error {
	if err := in.Require(needed); err != nil {
		return err
	}
	return in.requireProject("")
}
