package feedback

import (
	"bytes"
	"slices"
)

// openObject is an object that members are being added to. They come almost in
// name order, so keeping them apart from the old ones makes each addition cheap.
type openObject struct {
	*document
	object     ref
	old, added []ref // each in name order
}

func (d *document) open(object ref) openObject {
	return openObject{document: d, object: object, old: slices.AppendSeq(make([]ref, 0, d.count(object)), d.children(object))}
}

func (o *openObject) search(members []ref, name []byte) (int, bool) {
	return slices.BinarySearchFunc(members, name, func(member ref, name []byte) int { return bytes.Compare(o.name(member), name) })
}

// slot returns where the member of that name is kept, or nil.
func (o *openObject) slot(name []byte) *ref {
	for _, members := range [...][]ref{o.old, o.added} {
		if at, found := o.search(members, name); found {
			return &members[at]
		}
	}
	return nil
}

// put adds a member, noting it if it replaces another.
func (o *openObject) put(member ref) {
	if slot := o.slot(o.name(member)); slot != nil {
		o.node(member).notes |= noteReplacing
		*slot = member
		return
	}
	at, _ := o.search(o.added, o.name(member))
	o.added = slices.Insert(o.added, at, member)
}

// close links the members to the object, and returns them in name order.
func (o *openObject) close() []ref {
	members := slices.Concat(o.old, o.added)
	slices.SortFunc(members, o.byName)
	o.link(o.object, members)
	return members
}

// placement moves what has no room in the envelope into the payload.
type placement struct {
	openObject            // the payload, once something is placed
	moved      openObject // its member "moved", once a name is taken
}

// place puts a member into the payload under its name or, if that is taken,
// under that name in payload.moved.
func (e *inference) place(member ref, why note) {
	e.node(member).notes |= why
	e.node(member).placed = true
	p := &e.placement
	if p.object == 0 {
		p.openObject = e.open(e.payload)
	}
	if p.slot(e.name(member)) == nil {
		p.put(member)
		return
	}
	if p.moved.object == 0 {
		p.moved = e.open(e.movedObject())
	}
	p.moved.put(member)
}

// movedObject makes sure that payload.moved is an object, and returns it.
func (e *inference) movedObject() (moved ref) {
	const name = "moved"
	switch slot := e.placement.slot([]byte(name)); {
	case slot == nil:
		moved = e.renamed(e.object(), name)
		e.placement.put(moved)
	case e.kind(*slot) != jsonObject:
		moved = e.renamed(e.wrap(*slot), name)
		*slot = moved
	default:
		moved = *slot
	}
	e.node(moved).placed = true
	return moved
}

// wrap returns the object {"value": value}.
func (e *inference) wrap(value ref) ref {
	e.node(value).placed = true
	wrapper := e.object(e.renamed(value, "value"))
	e.node(wrapper).notes = noteWrapped
	return wrapper
}

func (p *placement) finish() {
	for _, opened := range [...]*openObject{&p.moved, &p.openObject} {
		if opened.object != 0 {
			opened.close()
		}
	}
}
