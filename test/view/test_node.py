import socket
import sys

from servos.bench_top import PATIENT, BenchTop
from servos.rig import ARM_URDF, wiring
from view.panel import ask, ask_until, open_socket, printed_address, status_when

VIEW = "humanoid.robot_view"


def test_without_viser_it_names_the_extra_and_lets_the_robot_run_on(programs):
    code = f"import sys; sys.modules['viser'] = None; import colbag.ros.{VIEW} as node"
    view = programs.start(sys.executable, "-c", f"{code}; sys.exit(node.main())")
    assert view.process.wait(120) == 0
    assert "colbag[web]" in view.output
    assert "Traceback" not in view.output


def test_two_robots_on_a_busy_port_each_get_a_page(programs):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        views = [
            programs.node(VIEW, "-r", f"__ns:=/{name}", "-p", f"http_port:={port}")
            for name in ("left", "right")
        ]
        addresses = [printed_address(view) for view in views]
    assert len(set(addresses)) == 2
    for view, address in zip(views, addresses, strict=True):
        taken = address.rpartition(":")[2]
        assert f"port {port} is busy, so the page is on port {taken}" in view.output
        with open_socket(address) as page:
            assert ask(page)["status"]["headline"] == "Starting"
            assert view.stop() == 0
        assert "Traceback" not in view.output


def test_on_real_servos_it_says_what_to_do_and_listens_only_while_a_page_looks(programs, tmp_path):
    view = programs.node(VIEW, "-r", "__ns:=/dynamixel", "-p", "http_port:=0")
    servos = wiring("dynamixel")
    with BenchTop(tmp_path, "dynamixel", ARM_URDF, servos, task="external", **PATIENT) as top:
        top.start_graph()
        top.wait(lambda: top.status == "calibrating", "first sample", 120)
        top.enable()

        def taps():
            found = top.probe.node.get_subscriptions_info_by_topic("/dynamixel/touch/digest")
            return [i.qos_profile.reliability.name for i in found if "robot_view" in i.node_name]

        def follow_until_it_moves(status):
            for service in status["calls"]:
                top.enable() if service == "robot/enable" else top.call(service)
            ask_until(page, lambda answer: "Moving at random" in answer["status"]["detail"])

        with open_socket(printed_address(view)) as page:
            assert not taps()
            status = status_when(page, "Not calibrated")
            assert top.probe.until(lambda: ask(page) and taps()) == ["BEST_EFFORT"]
            follow_until_it_moves(status)

            assert ask(page, command="stop", walk=(1, 0))["commands"] == {"stop": True}
            assert "latched" in status_when(page, "Emergency stop")["detail"]
            top.probe.until(lambda: top.mode == "safe" and top.status == "fault")
            assert not top.call("robot/enable").success
            assert not top.probe.node.count_publishers("/dynamixel/cmd_vel")
            status = ask_until(page, lambda a: "pain/calibrate" in a["status"]["calls"])["status"]
            assert status["headline"] == "Emergency stop"
            follow_until_it_moves(status)
            top.probe.until(lambda: not taps())  # the page is still open, but frozen
