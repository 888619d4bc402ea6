package odds

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// At these sizes the normal curve is as good as exact.
func TestBinomialHoldsForBillionsOfRolls(t *testing.T) {
	for _, rolls := range []float64{5e8, 1e9, 1e10, 1e11} {
		for _, share := range []float64{0.5, 0.3, 0.01} {
			for z := -6.0; z <= 6; z += 1.0 / 64 {
				deviation := math.Sqrt(rolls * share * (1 - share))
				got := cell{share, math.Round(rolls*share + z*deviation)}.binomial(rolls)
				if math.Abs(z) < 1 {
					assert.Equal(t, 1.0, got, "%g rolls at %g, z = %g", rolls, share, z)
				} else if math.Abs(z) > 1 {
					assert.InEpsilon(t, math.Erfc(math.Abs(z)/math.Sqrt2), got, 0.03, "%g rolls at %g, z = %g", rolls, share, z)
				}
			}
		}
	}
}
