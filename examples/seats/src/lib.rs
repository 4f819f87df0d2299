//! A server that books seats. A client sends a seat's name on a line, and is told `booked` or `taken`.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Mutex;
use std::thread;

type Sold = Mutex<BTreeSet<String>>;

/// Starts a server on a free port, with a thread for each client.
pub fn start() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let sold: &Sold = Box::leak(Box::default());
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || serve(client, sold));
        }
    });
    Ok(address)
}

fn serve(mut client: TcpStream, sold: &Sold) -> io::Result<()> {
    let mut seat = String::new();
    BufReader::new(&client).read_line(&mut seat)?;
    // The lock is released between the check and the sale.
    if sold.lock().unwrap().contains(&seat) {
        return client.write_all(b"taken");
    }
    sold.lock().unwrap().insert(seat);
    client.write_all(b"booked")
}

/// A request that has been sent.
pub struct Booking(TcpStream);

impl Booking {
    pub fn send(server: SocketAddr, seat: &str) -> io::Result<Booking> {
        let mut stream = TcpStream::connect(server)?;
        writeln!(stream, "{seat}")?;
        Ok(Booking(stream))
    }

    /// Waits for the server's answer.
    pub fn answer(self) -> io::Result<String> {
        io::read_to_string(self.0)
    }
}
