package server

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// stdioSubscribers are the subscriptions/listen requests that are open over stdio. Since revision 2026-07-28
// a notification goes only to those, with their ID. mcp-go does that over HTTP, but not over stdio.
type stdioSubscribers struct {
	isRequired atomic.Bool // the transport is stdio, and the client made no handshake of an older revision

	mu     sync.Mutex
	active map[*subscription]bool
}

type subscription struct {
	id      any // a JSON-RPC ID, as mcp-go passes it
	session mcpserver.ClientSession
	filter  mcp.SubscriptionFilter
}

func (s *stdioSubscribers) addHooks(hooks *mcpserver.Hooks) {
	s.active = map[*subscription]bool{}
	hooks.AddAfterInitialize(func(context.Context, any, *mcp.InitializeRequest, *mcp.InitializeResult) { s.isRequired.Store(false) })
	hooks.AddBeforeSubscriptionsListen(func(ctx context.Context, id any, request *mcp.SubscriptionsListenRequest) {
		if getHTTPExchange(ctx) != nil {
			return
		}
		added := &subscription{id, mcpserver.ClientSessionFromContext(ctx), request.Params.Notifications}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.active[added] = true
		context.AfterFunc(ctx, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.active, added)
		})
	})
}

// sendListChange takes the method of the notification for prompts or for resources.
func (s *Server) sendListChange(method string) {
	if !s.subscribers.isRequired.Load() {
		s.mcpServer.SendNotificationToAllClients(method, nil)
		return
	}
	s.subscribers.mu.Lock()
	defer s.subscribers.mu.Unlock()
	for subscriber := range s.subscribers.active {
		if method == mcp.MethodNotificationPromptsListChanged && subscriber.filter.PromptsListChanged ||
			method == mcp.MethodNotificationResourcesListChanged && subscriber.filter.ResourcesListChanged {
			params := mcp.NotificationParams{Meta: map[string]any{mcp.MetaKeySubscriptionID: subscriber.id}}
			select {
			case subscriber.session.NotificationChannel() <- mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Method: method, Params: params}:
			default: // the client is not reading, and has notifications queued
			}
		}
	}
}
