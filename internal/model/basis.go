package model

import (
	"strings"

	"github.com/kseg/kseg/segment/facts"
)

// Basis is what an answer rests on. It converts to inspect.Basis, given that package's type for A.
type Basis[A Assumption] struct {
	Now           int64
	LastWrite     *int64
	KafkaVersions []string
	Assumptions   []A
	Findings      []facts.Finding
}

// Assumption is the shape of inspect.Assumption.
type Assumption interface {
	~struct {
		Code       string `json:"code"`
		Message    string `json:"message"`
		Partitions int    `json:"partitions"`
	}
}

// BasisOf returns the basis of an answer about the given replicas.
func BasisOf[A Assumption](m *Model, replicas []*Replica, findings []facts.Finding) Basis[A] {
	findings = append(findings, m.copyTakenForLastWrite()...)
	basis := Basis[A]{Now: m.Now, KafkaVersions: m.Versions(), Assumptions: []A{}, Findings: facts.SortFindings(findings)}
	if last := LastWrite(m.Snapshot); last > 0 {
		basis.LastWrite = &last
	}
	counts, causes := map[string]int{}, map[string]string{}
	for _, r := range replicas {
		for _, code := range r.Assumes {
			counts[code]++
			if cause := m.cause(code, r); !strings.Contains(causes[code], cause) {
				causes[code] += cause
			}
		}
	}
	for _, code := range Assumptions {
		if counts[code] > 0 {
			basis.Assumptions = append(basis.Assumptions, A{code, explain(code, causes[code]), counts[code]})
		}
	}
	return basis
}
