//! A socket's options: which sockets have each, its default, and the values that it takes.
//!
//! Many only tune a real network, such as the keep-alive times. On loopback they change nothing, and are only remembered.

use super::address::{Domain, SocketType};
use crate::error::{Errno, Result};
use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

/// The index of the loopback interface, which is the only one.
pub const LOOPBACK_INDEX: i32 = 1;
/// Linux's `net.core.somaxconn`.
pub(crate) const LONGEST_BACKLOG: usize = 4_096;
/// Linux's `net.core.rmem_default` and `wmem_default`.
const DEFAULT_BUFFER: i32 = 212_992;
/// Linux's `net.core.rmem_max` and `wmem_max`, from 6.18 on.
const LARGEST_BUFFER: u32 = 4 << 20;
/// Linux's `net.ipv4.igmp_max_memberships`.
const MOST_GROUPS: usize = 20;
/// Linux's `net.ipv4.igmp_max_msf`.
const MOST_SOURCES: usize = 10;

/// An option whose value is a number. Most have the name of Linux's, spelled out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    ReuseAddress,
    ReusePort,
    Broadcast,
    KeepAlive,
    DontRoute,
    UrgentInline,
    PassCredentials,
    SendBuffer,
    ReceiveBuffer,
    ReceiveLowWater,
    Priority,
    Mark,
    BusyPoll,
    IncomingCpu,
    /// The index of the interface that it is bound to.
    Interface,
    TypeOfService,
    TimeToLive,
    MinTimeToLive,
    MtuDiscovery,
    FreeBind,
    Transparent,
    BindWithoutPort,
    ReceivePacketInfo,
    ReceiveTimeToLive,
    ReceiveTypeOfService,
    MulticastTimeToLive,
    MulticastLoop,
    MulticastAll,
    V6Only,
    TrafficClass,
    UnicastHops,
    MinHops,
    MtuDiscoveryV6,
    DontFragment,
    FreeBindV6,
    TransparentV6,
    ReceivePacketInfoV6,
    ReceiveHopLimit,
    ReceiveTrafficClass,
    MulticastHops,
    MulticastInterfaceV6,
    MulticastLoopV6,
    MulticastAllV6,
    NoDelay,
    Cork,
    QuickAck,
    MaxSegment,
    KeepIdle,
    KeepInterval,
    KeepCount,
    SynCount,
    UserTimeout,
    ThinTimeouts,
    FastOpen,
    UnsentLowWater,
}

impl Setting {
    fn default(self, is_tcp: bool) -> i32 {
        use Setting::*;
        match self {
            SendBuffer if is_tcp => 16_384,
            ReceiveBuffer if is_tcp => 131_072,
            SendBuffer | ReceiveBuffer => DEFAULT_BUFFER,
            TimeToLive | UnicastHops => 64,
            ReceiveLowWater | MtuDiscovery | MtuDiscoveryV6 | QuickAck => 1,
            MulticastTimeToLive | MulticastHops => 1,
            MulticastLoop | MulticastLoopV6 | MulticastAll | MulticastAllV6 => 1,
            IncomingCpu => -1,
            MaxSegment => 536,
            KeepIdle => 7_200,
            KeepInterval => 75,
            KeepCount => 9,
            SynCount => 6,
            _ => 0,
        }
    }

    /// What is kept of `value`. `None` brings the default back.
    fn accept(self, value: i32, domain: Domain, is_tcp: bool) -> Result<Option<i32>> {
        use Setting::*;
        /// TCP keeps these bits of the traffic class for itself.
        const CONGESTION_BITS: i32 = 3;
        let within = |range: RangeInclusive<i32>| range.contains(&value).then_some(value).ok_or(Errno::Inval);
        // Linux doubles the size, since it counts its own bookkeeping too.
        let buffer = |least: u32| (2 * (value as u32).min(LARGEST_BUFFER)).max(least) as i32;
        let class = value & 0xff & !if is_tcp { CONGESTION_BITS } else { 0 };
        Ok(Some(match self {
            ReusePort if domain == Domain::Unix && value != 0 => return Err(Errno::Notsup.into()),
            MulticastTimeToLive if is_tcp => return Err(Errno::Inval.into()),
            MulticastHops | MulticastInterfaceV6 if is_tcp => return Err(Errno::Noprotoopt.into()),
            MulticastInterfaceV6 => within(0..=LOOPBACK_INDEX).map_err(|_| Errno::Nodev)?,
            // These take privileges.
            Mark => return Err(Errno::Perm.into()),
            Transparent | TransparentV6 => within(0..=0).map_err(|_| Errno::Perm)?,
            Priority => within(0..=6).map_err(|_| Errno::Perm)?,
            TimeToLive | UnicastHops | MulticastTimeToLive | MulticastHops | TrafficClass if value == -1 => {
                return Ok(None);
            }
            MaxSegment if value == 0 => return Ok(None),
            SendBuffer => buffer(4_608),
            ReceiveBuffer => buffer(2_304),
            ReceiveLowWater if value < 0 => i32::MAX,
            ReceiveLowWater => value.max(1),
            TypeOfService => class,
            TrafficClass => within(0..=255).map(|_| class)?,
            TimeToLive => within(1..=255)?,
            MinTimeToLive | MinHops | UnicastHops | MulticastTimeToLive | MulticastHops => within(0..=255)?,
            MtuDiscovery | MtuDiscoveryV6 => within(0..=5)?,
            MulticastAll | MulticastLoopV6 | ThinTimeouts => within(0..=1)?,
            MaxSegment => within(88..=32_767)?,
            KeepIdle | KeepInterval => within(1..=32_767)?,
            KeepCount | SynCount => within(1..=127)?,
            BusyPoll | Interface | UserTimeout => within(0..=i32::MAX)?,
            FastOpen => within(0..=i32::MAX)?.min(LONGEST_BACKLOG as i32),
            IncomingCpu | UnsentLowWater => value,
            _ => (value != 0).into(),
        }))
    }
}

/// The congestion controls that every Linux lets an ordinary user pick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Congestion {
    #[default]
    Cubic,
    Reno,
}

/// A multicast group that a socket has joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Membership {
    pub group: IpAddr,
    /// `None` takes datagrams from any.
    pub source: Option<IpAddr>,
}

/// A connection that a listener accepts starts with a copy of the listener's.
#[derive(Clone, Debug)]
pub struct Options {
    domain: Domain,
    is_tcp: bool,
    /// Those that have been set.
    numbers: BTreeMap<Setting, i32>,
    groups: Vec<Membership>,
    pub lingers: bool,
    pub linger_seconds: i32,
    /// In nanoseconds.
    pub receive_timeout: Option<u64>,
    pub send_timeout: Option<u64>,
    pub congestion: Congestion,
    pub multicast_interface: Ipv4Addr,
}

impl Options {
    pub(crate) fn new(domain: Domain, kind: SocketType) -> Options {
        Options {
            domain,
            is_tcp: domain != Domain::Unix && kind == SocketType::Stream,
            numbers: BTreeMap::new(),
            groups: Vec::new(),
            lingers: false,
            linger_seconds: 0,
            receive_timeout: None,
            send_timeout: None,
            congestion: Congestion::default(),
            multicast_interface: Ipv4Addr::UNSPECIFIED,
        }
    }

    pub fn get(&self, setting: Setting) -> i32 {
        self.chosen(setting).unwrap_or_else(|| setting.default(self.is_tcp))
    }

    /// `None` if it has its default.
    pub(crate) fn chosen(&self, setting: Setting) -> Option<i32> {
        self.numbers.get(&setting).copied()
    }

    pub(crate) fn is_on(&self, setting: Setting) -> bool {
        self.get(setting) != 0
    }

    /// For a setting that is a count of bytes.
    pub(crate) fn size(&self, setting: Setting) -> usize {
        self.get(setting) as usize
    }

    pub(crate) fn set(&mut self, setting: Setting, value: i32) -> Result<()> {
        match setting.accept(value, self.domain, self.is_tcp)? {
            Some(value) => self.numbers.insert(setting, value),
            None => self.numbers.remove(&setting),
        };
        Ok(())
    }

    pub fn join(&mut self, new: Membership) -> Result<()> {
        let of_group = Vec::from_iter(self.groups.iter().filter(|it| it.group == new.group));
        let groups = self.groups.chunk_by(|a, b| a.group == b.group).count();
        let errno = match of_group.first() {
            _ if !new.group.is_multicast() => Errno::Inval,
            Some(_) if new.source.is_none() => Errno::Addrinuse,
            Some(_) if of_group.contains(&&new) => Errno::Addrnotavail,
            Some(_) if of_group.len() >= MOST_SOURCES => Errno::Nobufs,
            None if groups >= MOST_GROUPS => Errno::Nobufs,
            _ => {
                // A source narrows a membership that had none.
                self.groups.retain(|it| it.group != new.group || it.source.is_some());
                self.groups.insert(self.groups.partition_point(|it| it.group <= new.group), new);
                return Ok(());
            }
        };
        Err(errno.into())
    }

    /// Without a source, it leaves the whole group.
    pub fn leave(&mut self, old: Membership) -> Result<()> {
        let before = self.groups.len();
        self.groups.retain(|it| it.group != old.group || old.source.is_some() && it.source != old.source);
        if self.groups.len() < before { Ok(()) } else { Err(Errno::Addrnotavail.into()) }
    }

    /// Whether it takes what `source` sends to `group`. `None` if it has not joined that.
    pub(crate) fn listens_to(&self, group: IpAddr, source: IpAddr) -> Option<bool> {
        let of_group = self.groups.iter().filter(|it| it.group == group);
        of_group.map(|it| it.source.is_none_or(|wanted| wanted == source)).max()
    }
}
