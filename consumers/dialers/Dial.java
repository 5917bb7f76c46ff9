import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URI;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SocketChannel;

/** Sends a few bytes to each address, as a consumer would, and prints what came of it. */
final class Dial {
  private static void dial(URI url) throws IOException {
    if (url.getScheme().startsWith("http")) {
      var call = (HttpURLConnection) url.toURL().openConnection();
      call.setDoOutput(true);
      call.getOutputStream().write(new byte[] {'{', '}'});
      call.getInputStream().close();
      return;
    }
    SocketAddress address =
        url.getScheme().equals("unix")
            ? UnixDomainSocketAddress.of(url.getPath())
            : new InetSocketAddress(url.getHost(), url.getPort());
    var bytes = ByteBuffer.allocate(6);
    if (url.getScheme().equals("udp")) {
      try (var sender = DatagramChannel.open()) {
        sender.send(bytes, address);
      }
      return;
    }
    try (var stream = SocketChannel.open(address)) {
      stream.write(bytes);
      stream.read(bytes.clear());
    }
  }

  public static void main(String[] addresses) {
    for (var address : addresses) {
      try {
        dial(URI.create(address));
        System.out.println("done " + address);
      } catch (IOException error) {
        System.out.println("failed " + address + " " + error);
      }
    }
  }
}
