"""Faults for the proxy in front of Gitea."""


def once(wire, matches, fault):
    """Apply a fault to the first request that matches."""

    def dispatch(request, forward):
        if not matches(request):
            return forward()
        wire.fault = None
        return fault(forward)

    wire.fault = dispatch
