package props

import (
	"regexp"
	"strings"
)

var (
	// urlParts ends the credentials at the last @, since people do not escape one in a name or a password.
	urlParts = regexp.MustCompile(`(?s)^([^:]*://)?(.*)(@[^@]*)$`)
	// webParts is for a well-formed web address, whose path and query may well have an @.
	webParts  = regexp.MustCompile(`(?is)^(https?://)(?:([^/?#]*)@)?(?:\[[^/?#@]*\]|[^/?#@:]*)(?::\d+)?(?:[/?#].*)?$`)
	parameter = regexp.MustCompile(`[?&][^=&?#]*=[^&#]*`)
)

// cutPassword returns the password in a URL, or "", and the text around it.
func cutPassword(url string) (before, password, after string) {
	parts := webParts.FindStringSubmatch(url)
	isWeb := parts != nil
	if !isWeb {
		if parts = urlParts.FindStringSubmatch(url); parts == nil {
			return "", "", url
		}
	}
	scheme := parts[1]
	username, password, _ := strings.Cut(parts[2], ":")
	switch {
	case password != "":
		return scheme + username + ":", password, url[len(scheme)+len(parts[2]):]
	case isWeb: // a name alone is a token
		return scheme, username, url[len(scheme)+len(username):]
	}
	return "", "", url
}

// replaceSecrets passes a URL's password, under the name "@", and its secret parameters through a function.
func replaceSecrets(url string, replace func(name, secret string) string) string {
	before, password, after := cutPassword(url)
	if password != "" {
		before += replace("@", password)
	}
	return before + parameter.ReplaceAllStringFunc(after, func(pair string) string {
		name, given, _ := strings.Cut(pair, "=")
		if given == "" || !IsSecretField(name[1:]) || strings.HasPrefix(given, "{{.") && strings.HasSuffix(given, "}}") {
			return pair
		}
		return name + "=" + replace(name[1:], given)
	})
}

// MaskURL hides the secrets in a URL.
func MaskURL(url string) string {
	return replaceSecrets(url, func(_, _ string) string { return Mask })
}

// WithoutCredentials leaves out a URL's name and password, and hides its other secrets.
func WithoutCredentials(url string) string {
	if parts := urlParts.FindStringSubmatch(url); parts != nil {
		url = parts[1] + parts[3][1:]
	}
	return MaskURL(url)
}

// URLSecrets returns what MaskURL hides, by name.
func URLSecrets(url string) map[string][]string {
	secrets := map[string][]string{}
	replaceSecrets(url, func(name, secret string) string {
		secrets[name] = append(secrets[name], secret)
		return secret
	})
	return secrets
}

// unmaskURL also reports whether old had a secret for each mask.
func unmaskURL(url, old string) (_ string, whole bool) {
	kept, whole := URLSecrets(old), true
	url = replaceSecrets(url, func(name, secret string) string {
		if len(kept[name]) == 0 {
			whole = whole && secret != Mask
			return secret
		}
		if secret == Mask {
			secret = kept[name][0]
		}
		kept[name] = kept[name][1:]
		return secret
	})
	return url, whole
}
