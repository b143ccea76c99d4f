import pkgutil
from unittest import mock

from cscl.lab import open_lab


def test_the_server_sends_a_kernels_answers_without_delay(tmp_path):
    with mock.patch("jupyterlab.labapp.LabApp.launch_instance") as launch:
        open_lab(tmp_path)
    options = dict(option.partition("=")[::2] for option in launch.call_args.args[0])
    kind = pkgutil.resolve_name(options["--ServerApp.kernel_websocket_connection_class"])
    connection = mock.Mock(spec=kind)
    with mock.patch.object(kind.__base__, "connect") as connect:
        assert kind.connect(connection) is connect.return_value
    connection.websocket_handler.set_nodelay.assert_called_once_with(True)
