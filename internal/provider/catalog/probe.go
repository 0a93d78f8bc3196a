package catalog

import (
	"slices"

	"steady.local/steady/internal/core/schema"
	"steady.local/steady/internal/core/value"
)

func probeTimings() schema.Fields {
	return schema.Fields{
		number("initial_delay_seconds", "Seconds before the first try.", byDefault("0"), count),
		number("timeout_seconds", "Seconds that one try may take.", byDefault("1"), zeroIsDefault, count),
		number("period_seconds", "Seconds between tries.", byDefault("10"), zeroIsDefault, count),
		number("failure_threshold", "Failures in a row that fail the probe.", byDefault("3"), zeroIsDefault, count),
	}
}

func probePort(traits ...trait) *schema.Field {
	return number("port", "The port to probe. Defaults to the container's.", serverDerives(containerPort), zeroIsDefault,
		upTo(65535), all(traits...))
}

func tcpProbe(port ...trait) *schema.Field {
	return block("tcp_socket", "Probes by opening a connection.", schema.Fields{probePort(port...)}, zeroIsValue, excludes("http_get", "grpc"))
}

func grpcProbe(port ...trait) *schema.Field {
	return block("grpc", "Probes with gRPC's health check.", schema.Fields{
		probePort(port...),
		text("service", "The service to ask about."),
	}, zeroIsValue, excludes("http_get"))
}

func httpProbe(fields ...*schema.Field) *schema.Field {
	return block("http_get", "Probes with an HTTP GET.", fields, zeroIsValue)
}

func httpProbeWithHeaders() *schema.Field {
	return httpProbe(
		text("path", "The path to ask for.", byDefault(`"/"`)),
		probePort(),
		blocks("http_headers", "A header to send.", schema.Fields{
			text("name", "The header's name.", required),
			text("value", "Its value.", byDefault(`""`)),
		}),
	)
}

func livenessProbe(actions ...*schema.Field) *schema.Field {
	return block("liveness_probe", "Restarts the container when it fails.", slices.Concat(probeTimings(), actions), zeroIsValue)
}

func startupProbe(actions schema.Fields, traits ...trait) *schema.Field {
	return block("startup_probe", "Says when the container has started.", slices.Concat(probeTimings(), actions), zeroIsValue, all(traits...))
}

func usualProbeActions() schema.Fields {
	return schema.Fields{httpProbeWithHeaders(), tcpProbe(), grpcProbe()}
}

func servingStartupProbe() *schema.Field {
	return startupProbe(usualProbeActions(), serverDerives(defaultStartupProbe), costs("The container gets requests as soon as its port is open."))
}

func defaultStartupProbe(scope schema.Scope) value.Value {
	if isSidecar(scope).True() {
		return value.Null
	}
	return value.MustParse(`{"timeout_seconds": 240, "period_seconds": 240, "failure_threshold": 1}`).
		Set(containerPort(scope), "tcp_socket", "port")
}

func readinessProbe() *schema.Field {
	return block("readiness_probe", "Keeps requests from an instance while it fails.", schema.Fields{
		number("timeout_seconds", "Seconds that one try may take.", serverDecides("1"), zeroIsDefault, count),
		number("period_seconds", "Seconds between tries.", serverDecides("10"), zeroIsDefault, count),
		number("failure_threshold", "Failures in a row that fail the probe.", serverDecides("3"), zeroIsDefault, count),
		number("success_threshold", "Successes in a row that pass it again.", serverDecides("null"), zeroIsDefault, count),
		httpProbe(text("path", "The path to ask for.", serverDecides(`"/"`)), probePort()),
		grpcProbe(),
	}, zeroIsValue)
}

func workerProbeActions() schema.Fields {
	return schema.Fields{
		httpProbe(
			text("path", "The path to ask for.", absentMeans("/")),
			probePort(optional),
			blocks("http_headers", "Refused: hashicorp/google gives this block no `name`, which the API requires.", schema.Fields{
				number("port", "Not a part of a header.", required, at()),
				text("value", "The header's value."),
			}, atMost(1), refusedBecause("Cloud Run requires a header's name, and this block has no place for one; remove the block")),
		),
		tcpProbe(optional),
		grpcProbe(optional),
	}
}
