package httpapi

// DrawDelivery is how far a win has come.
type DrawDelivery struct{}
