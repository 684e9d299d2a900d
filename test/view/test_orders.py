from std_srvs.srv import Trigger

from colbag.ros.humanoid import view_orders


def test_only_a_refusal_or_a_late_answer_is_worth_a_notice(probe, monkeypatch):
    notices, replies = [], [(True, "paused"), (False, "not now")]

    def answer(_, reply):
        reply.success, reply.message = replies.pop(0)
        return reply

    orders = view_orders.Orders(probe.node, notices.append)
    orders.send("pause")
    assert "nothing offers" in notices.pop()

    probe.node.create_service(Trigger, "robot/pause", answer)
    probe.until(probe.node.create_client(Trigger, "robot/pause").service_is_ready)
    for patience, expected in ((1e6, [""]), (-1, ["no answer yet from robot/pause", "not now"])):
        monkeypatch.setattr(view_orders, "_SLOW_ANSWER", patience)
        notices.clear()
        orders.send("pause")
        orders.look()
        probe.until(lambda last=expected[-1]: last in notices)
        assert notices == expected
