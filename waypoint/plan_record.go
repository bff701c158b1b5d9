package waypoint

func (p *plan) wireSteps() []Step {
	steps := make([]Step, len(p.Steps))
	for i := range p.Steps {
		steps[i] = p.Steps[i].Step
	}
	return steps
}

func (p *plan) wire() Plan {
	switch {
	case p.Window != nil:
		timed := &TimedPlan{ID: p.ID, Values: map[string]Values{}, Start: timestamp(p.Window.Start), End: timestamp(p.Window.End)}
		for i := range p.Steps {
			for row, values := range p.Steps[i].Values {
				timed.Values[row] = values
			}
		}
		return Plan{Timed: timed}
	case p.Digest == "":
		return Plan{Draft: &ImmediateDraft{ID: p.ID, Steps: p.wireSteps()}}
	default:
		return Plan{Final: &ImmediatePlan{ID: p.ID, Digest: p.Digest, Steps: p.wireSteps(), StepUpCount: p.stepUps()}}
	}
}

// record depends on the stored plan alone, since a client rejects two records of
// one revision that differ.
func (p *plan) record() PlanRecord {
	record := PlanRecord{
		Protocol: p.Protocol, ID: p.ID, State: p.state(), Plan: p.wire(),
		UndoPlanID: p.UndoPlan, Reason: p.Reason, Confirmation: p.Confirmation,
	}
	for i := range p.Steps {
		if outcome := p.Steps[i].Outcome; outcome != nil {
			record.Outcomes = append(record.Outcomes, *outcome)
		}
	}
	if p.Recovery != nil {
		record.Recovery = new(p.Recovery.View())
	}
	if p.Window != nil {
		record.Stage = p.Window.Stage
	}
	return record
}

func (p *plan) frame() framePlan { return framePlan{MessageID: p.Message, Plan: p.wire()} }

func recordOf(p *plan, err error) (PlanRecord, error) {
	if err != nil {
		return PlanRecord{}, err
	}
	return p.record(), nil
}
