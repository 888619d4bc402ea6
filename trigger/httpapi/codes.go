package httpapi

// DrawCode is the coupon code of a win.
type DrawCode struct{}
