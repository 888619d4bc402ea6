package httpapi

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// A budget and an amount each have two forms, which their Go types do not show.
type (
	budgetSchema  struct{}
	paymentSchema struct{}
)

func describeMoney(registry huma.Registry) {
	registry.RegisterTypeAlias(reflect.TypeFor[strategy.Budget](), reflect.TypeFor[budgetSchema]())
	registry.RegisterTypeAlias(reflect.TypeFor[strategy.Payment](), reflect.TypeFor[paymentSchema]())
}

func (budgetSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeNumber},
		{Type: huma.TypeString, Enum: []any{strategy.NoLimit}},
		{Type: huma.TypeObject, AdditionalProperties: &huma.Schema{Type: huma.TypeString}},
	}}
}

func (paymentSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{
		{Type: huma.TypeString},
		{
			Type: huma.TypeObject, Required: []string{"min", "max"}, AdditionalProperties: false,
			Properties: map[string]*huma.Schema{"min": {Type: huma.TypeString}, "max": {Type: huma.TypeString}},
		},
	}}
}
