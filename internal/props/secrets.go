package props

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Mask stands in for a secret in replies.
const Mask = "******"

var (
	secretNames = []string{"password", "privatekeyraw", "token"}
	// urlPassword matches up to the last @, since people do not escape one in a password.
	urlPassword = regexp.MustCompile(`^((?:[a-zA-Z][\w+.-]*://)?[^:/@]*:)([^/].*)(@[^@]*)$`)
)

// MaskURL hides the password in a URL.
func MaskURL(url string) string { return urlPassword.ReplaceAllString(url, "${1}"+Mask+"${3}") }

func isURL(name string) bool {
	return strings.EqualFold(name, "server") || strings.EqualFold(name, "url")
}

func isSecret(name string) bool { return slices.Contains(secretNames, strings.ToLower(name)) }

// Masked returns the properties with their secrets hidden.
func (s Set) Masked() Set {
	masked := maps.Clone(s)
	for name, given := range s {
		switch {
		case isSecret(name) && !isUnset(given):
			masked[name] = JSON(Mask)
		case isURL(name) && s.Text(name) != "":
			masked[name] = JSON(MaskURL(s.Text(name)))
		}
	}
	return masked
}

// Unmask puts back the secrets of old where s has a mask.
func (s Set) Unmask(old Set) error {
	for name := range s {
		var restored json.RawMessage
		switch parts := urlPassword.FindStringSubmatch(s.Text(name)); {
		case isSecret(name) && s.Text(name) == Mask:
			restored = old[name]
		case isURL(name) && parts != nil && parts[2] == Mask:
			if before := urlPassword.FindStringSubmatch(old.Text(name)); before != nil {
				restored = JSON(parts[1] + before[2] + parts[3])
			}
		default:
			continue
		}
		if restored == nil {
			return fmt.Errorf("%s is masked, and there is no earlier value to keep; give the real one", name)
		}
		s[name] = restored
	}
	return nil
}
