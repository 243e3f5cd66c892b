package git

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/promptspm/prompts/schema"
)

// dialSettings are the cache key of an HTTP transport: URLs with equal settings share connections.
type dialSettings struct {
	proxy, caFile, caDir, certFile, keyFile string
	insecure, http1                         bool
}

// curlOnlySettings are the config keys, each with its environment variable, that only git's HTTP client supports.
var curlOnlySettings = [][2]string{
	{"http.cookiefile"}, {"http.pinnedpubkey"}, {"http.curloptresolve"},
	{"http.proxysslcainfo", "GIT_PROXY_SSL_CAINFO"}, {"http.proxysslcert", "GIT_PROXY_SSL_CERT"},
	{"http.proxyauthmethod", "GIT_HTTP_PROXY_AUTHMETHOD"},
}

// getHTTPTransport returns the shared transport for git's proxy and TLS settings for u.
func (c *Client) getHTTPTransport(cfg config, u *url.URL) (*http.Transport, error) {
	for _, s := range curlOnlySettings {
		if value := cfg.getString(s[0], u, s[1]); value != "" && value != "basic" {
			return nil, fmt.Errorf("%s %w", s[0], errNeedsGit)
		}
	}
	s := dialSettings{proxy: selectProxy(cfg, u), http1: cfg.getString("http.version", u, "") == "HTTP/1.1"}
	if u.Scheme == "https" {
		getPath := func(key, variable string) string { return expandHome(cfg.getString(key, u, variable)) }
		s.certFile, s.keyFile = getPath("http.sslcert", "GIT_SSL_CERT"), getPath("http.sslkey", "GIT_SSL_KEY")
		_, noVerify := os.LookupEnv("GIT_SSL_NO_VERIFY")
		s.insecure = noVerify || !cfg.getBool("http.sslverify", u, true)
		// Git for Windows configures a CA bundle, but ignores it when it uses the system certificate store.
		usesSystemStore := runtime.GOOS == "windows" && cfg.getString("http.sslbackend", u, "") == "schannel" && !cfg.getBool("http.schannelusesslcainfo", u, false)
		if !s.insecure && !usesSystemStore {
			s.caFile, s.caDir = getPath("http.sslcainfo", "GIT_SSL_CAINFO"), getPath("http.sslcapath", "GIT_SSL_CAPATH")
		}
	}
	return c.transportCache.getOrCompute(s, s.newTransport)
}

func (s dialSettings) newTransport() (_ *http.Transport, err error) {
	t := &http.Transport{
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: s.insecure},
		ForceAttemptHTTP2:   !s.http1,
		MaxIdleConnsPerHost: 32,
		IdleConnTimeout:     30 * time.Second,
	}
	if s.proxy != "" {
		proxy, err := url.Parse(s.proxy)
		if err != nil {
			return nil, schema.Errorf("the proxy's URL is malformed").WithHint("check http.proxy and https_proxy")
		}
		if _, hasPassword := proxy.User.Password(); proxy.User != nil && !hasPassword || strings.HasPrefix(proxy.Scheme, "socks4") {
			return nil, fmt.Errorf("the proxy %s %w", proxy.Host, errNeedsGit)
		}
		t.Proxy = http.ProxyURL(proxy)
	}
	if s.certFile != "" {
		cert, err := tls.LoadX509KeyPair(s.certFile, cmp.Or(s.keyFile, s.certFile))
		if errors.Is(err, os.ErrNotExist) {
			return nil, schema.Errorf("reading the client certificate: %w", err).WithHint("check http.sslCert and http.sslKey")
		} else if err != nil {
			return nil, fmt.Errorf("a client certificate that is not unencrypted PEM %w", errNeedsGit)
		}
		t.TLSClientConfig.Certificates = []tls.Certificate{cert}
	}
	t.TLSClientConfig.RootCAs, err = s.loadRootCAs()
	return t, err
}

// loadRootCAs returns the system's CAs plus those of caFile and caDir, or nil if neither is set.
func (s dialSettings) loadRootCAs() (*x509.CertPool, error) {
	if s.caFile == "" && s.caDir == "" {
		return nil, nil
	}
	// On Linux, git's CA file replaces the default bundle but not the system certificate directory.
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if s.caFile != "" {
		pem, err := os.ReadFile(s.caFile)
		if err != nil {
			return nil, schema.Errorf("reading the CA file: %w", err).WithHint("check http.sslCAInfo and GIT_SSL_CAINFO")
		}
		pool.AppendCertsFromPEM(pem)
	}
	entries, _ := os.ReadDir(s.caDir)
	for _, entry := range entries {
		if pem, err := os.ReadFile(filepath.Join(s.caDir, entry.Name())); err == nil {
			pool.AppendCertsFromPEM(pem)
		}
	}
	return pool, nil
}

// selectProxy follows git's rules, which unlike those of net/http support all_proxy and do not exempt loopback.
func selectProxy(cfg config, u *url.URL) string {
	getEnv := func(name string) string { return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name))) }
	proxy, isConfigured := cfg.lookupValue("http.proxy", u, "")
	switch {
	case isConfigured:
	case u.Scheme == "https":
		proxy = cmp.Or(getEnv("https_proxy"), getEnv("all_proxy"))
	default:
		proxy = cmp.Or(os.Getenv("http_proxy"), getEnv("all_proxy"))
	}
	host := strings.ToLower(u.Hostname())
	ip, _ := netip.ParseAddr(host)
	for exemptHost := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(getEnv("no_proxy")), ",", " ")) {
		network, _ := netip.ParsePrefix(exemptHost)
		if exemptHost == "*" || network.Contains(ip) || strings.HasSuffix("."+host, "."+strings.Trim(exemptHost, ".[]")) {
			return ""
		}
	}
	if proxy != "" && !strings.Contains(proxy, "://") {
		return "http://" + proxy
	}
	return proxy
}
