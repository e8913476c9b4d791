//! Sharing the port: the listener's state, and issuing and revoking certificates.

use sigil_api::error::{ApiResult, ErrorCode};
use sigil_api::text::shorten;
use sigil_api::wire::{
    Action, AlertCode, CertificateBundle, CertificateView, Event, NewCertificate, Removed, Rule,
    SharingView,
};
use sigil_base::clock::rfc3339;
use sigil_core::AgentName;
use sigil_listen::server::Connection;
use sigil_listen::sharing::{Certificate, SharingStatus, bundle};

use super::Console;

const MOST_CERTIFICATES: usize = 100;
const LONGEST_LABEL: usize = 60;

impl Console {
    pub fn sharing_view(&self) -> SharingView {
        let SharingStatus { urls, problem } = self.sharing.status();
        let config = &self.settings.load().sharing;
        SharingView {
            listen: config.listen.map(|address| address.0.to_string()),
            names: config.names.iter().map(|name| name.0.clone()).collect(),
            urls,
            problem,
            certificates: self
                .sharing
                .issued
                .all()
                .iter()
                .map(|it| self.view_certificate(it))
                .collect(),
        }
    }

    pub async fn issue_certificate(&self, new: NewCertificate) -> ApiResult<CertificateBundle> {
        let label = new.label.unwrap_or_default().trim().to_owned();
        if label.chars().count() > LONGEST_LABEL || label.contains(char::is_control) {
            let sentence =
                format!("`label` must be one line of at most {LONGEST_LABEL} characters.");
            return Err(ErrorCode::InvalidRequest.says(sentence).about("label"));
        }
        if AgentName::parse(&new.agent)?.is_owner() {
            let sentence = "A certificate never carries the owner's rights. Name an agent.";
            return Err(ErrorCode::InvalidRequest.says(sentence).about("agent"));
        }
        let _changing = self.changes.lock().await;
        let agent = self.agent(&new.agent)?.name;
        if self.sharing.issued.all().len() >= MOST_CERTIFICATES {
            let sentence =
                format!("There are {MOST_CERTIFICATES} certificates already. Revoke one.");
            return Err(ErrorCode::QuotaExceeded.says(sentence));
        }
        let SharingStatus { urls, problem } = self.sharing.status();
        let (Some(url), Some(authority)) = (urls.into_iter().next(), self.sharing.authority())
        else {
            return Err(match problem {
                Some(problem) => ErrorCode::NotShared.says(problem),
                None => ErrorCode::NotShared
                    .says("The port is not shared.")
                    .advising("Turn that on first, with `sigil share on`.", Action::SharePort),
            });
        };

        let issued_at = self.clock.wall();
        let expires_at = issued_at + self.settings.load().sharing.valid_for.0;
        let signed = authority.certify_agent(&agent, issued_at, expires_at).map_err(|error| {
            ErrorCode::Internal.says(format!("The certificate could not be made: {error}."))
        })?;
        let pem = bundle(&agent, &url, &signed, &authority);
        let fingerprint = Certificate::fingerprint_of(signed.cert.der());
        let certificate = Certificate { fingerprint, agent, label, issued_at, expires_at };
        self.registry.save_certificate(&certificate).await?;
        self.sharing.issued.put(certificate.clone());
        let id = certificate.id();
        self.record_certificate(id, format!("The certificate {id} was issued to {}.", new.agent));
        Ok(CertificateBundle { certificate: self.view_certificate(&certificate), url, pem })
    }

    pub async fn revoke_certificate(&self, id: &str) -> ApiResult<Removed> {
        let _changing = self.changes.lock().await;
        let certificate = self.sharing.issued.all().into_iter().find(|it| it.id() == id);
        let certificate = certificate.ok_or_else(|| {
            let id = shorten(id, 64);
            ErrorCode::NotFound
                .says(format!("There is no certificate {id}."))
                .advising("`sigil share` lists them.", None)
        })?;
        self.registry.delete_certificate(&certificate).await?;
        self.withdraw(&certificate);
        // With the last one gone, a lost key may be replaced.
        self.apply_sharing();
        Ok(Removed { removed: id.to_owned() })
    }

    /// Once the registry has let go of them.
    pub(super) fn withdraw_certificates_of(&self, agent: &AgentName) {
        let certificates = self.sharing.issued.all();
        certificates.iter().filter(|it| it.agent == *agent).for_each(|it| self.withdraw(it));
    }

    /// Also run at each sweep, since addresses change and certificates expire with no word to us.
    pub(super) fn apply_sharing(&self) {
        if !self.serving || self.work.draining.is_cancelled() {
            return;
        }
        let before = self.sharing.status();
        self.sharing.apply(&self.settings);
        let status = self.sharing.status();
        self.connections.cut_shared(|connection| {
            status.urls.is_empty()
                || connection.certificate().is_some_and(|it| !self.may_connect(it))
        });
        if status != before {
            self.events.set_alert(AlertCode::Sharing, status.problem, self.clock.wall());
            self.events.publish(Event::Status);
        }
    }

    /// An agent whose token is revoked is locked out on every machine.
    fn may_connect(&self, certificate: &Certificate) -> bool {
        self.sharing.issued.is_valid(certificate)
            && self.access.caller(&certificate.agent).is_some()
    }

    fn withdraw(&self, certificate: &Certificate) {
        self.sharing.issued.remove(certificate);
        self.connections.cut_shared(|connection| uses(connection, certificate));
        let id = certificate.id();
        let agent = &certificate.agent;
        // Under a target of its own, or it would share the entry of an issue within the same minute.
        self.record_certificate(
            &format!("{id} (revoked)"),
            format!(
                "The certificate {id} of {agent} was revoked, and its connections were closed."
            ),
        );
    }

    fn record_certificate(&self, target: &str, message: String) {
        self.audit.note(Rule::ClientCertificates, target, || message);
        self.events.publish(Event::Status);
    }

    fn view_certificate(&self, certificate: &Certificate) -> CertificateView {
        CertificateView {
            id: certificate.id().to_owned(),
            agent: certificate.agent.to_string(),
            label: certificate.label.clone(),
            issued_at: certificate.issued_at.0,
            expires_at: rfc3339(certificate.expires_at),
            expired: certificate.expires_at <= self.clock.wall(),
            connections: self.connections.count(|connection| uses(connection, certificate)),
        }
    }
}

fn uses(connection: &Connection, certificate: &Certificate) -> bool {
    connection.certificate().is_some_and(|it| it.fingerprint == certificate.fingerprint)
}
