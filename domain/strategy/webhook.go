package strategy

import (
	"fmt"
	"net/url"
)

const maxWebhookBytes = 2048

// CheckWebhook refuses a URL that no event could be sent to. The error leaves
// the URL out, since it may hold a token.
func CheckWebhook(address string) error {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" || len(address) > maxWebhookBytes {
		return fmt.Errorf("expected an http or https URL of at most %d bytes", maxWebhookBytes)
	}
	return nil
}

// MaskWebhook keeps the tokens of a checked URL out of the admin log.
func MaskWebhook(address string) string {
	target, _ := url.Parse(address)
	return fmt.Sprintf("%s://%s/... (%s)", target.Scheme, target.Host, Hash([]byte(address))[:8])
}
