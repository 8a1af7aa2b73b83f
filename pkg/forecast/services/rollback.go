package services

import (
	"slices"

	"github.com/headcount/headcount/pkg/cfn/template"
	"github.com/headcount/headcount/pkg/count"
)

// RollbackLowers reports whether the rollback of an update would send a count below the live one, or may.
func (r *Service) RollbackLowers() bool {
	if r.Counts.Stored == nil || r.Live.Service == nil || r.Stack.RevertsDrift {
		return false
	}
	return count.AtRisk(r.Live.Service.Desired, template.Number(r.Counts.Stored))
}

// otherEdit tells whether the deploy does more than wire or unwire services.
func (f *Forecast) otherEdit() template.Difference {
	isEdited := func(r *Service) bool {
		isMoved := r.LiveCount != nil && r.CountAfter != nil && *r.LiveCount != *r.CountAfter
		return isMoved || r.Properties["TaskDefinition"].Certain // the usual edit, which needs no more reads
	}
	if slices.ContainsFunc(f.Services, isEdited) {
		return template.Difference{Certain: true}
	}
	return f.app.BesidesWiring()
}
