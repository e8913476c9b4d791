//! The owner API for commands that also work while the app is not running.

use std::time::Duration;

use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sigil_runtime::wire::PERMIT_HEADER;
use sigil_runtime::{ApiError, App, Home, HomeError, Options, StartError};

use crate::client::{Client, receive};
use crate::failure::{Exit, Failure};

pub const POLL: Duration = Duration::from_millis(100);
/// For an app that holds the home and is still opening its port.
const PATIENCE: Duration = Duration::from_secs(5);

pub enum Owner {
    Port(Client),
    /// The home, opened in this process with no port.
    Here(App),
}

impl Owner {
    /// The app cannot start during `work`, so that must not wait for a person.
    pub async fn with<T>(
        work: impl AsyncFnOnce(&Self) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        Self::reach().await?.once(work).await
    }

    /// One request.
    pub async fn posts<T: DeserializeOwned>(
        route: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        Self::with(async |owner| owner.post(route, body).await).await
    }

    /// One request that may set a command. The app asks for proof that we could edit its `config.yaml`.
    pub async fn posts_with_permit<T: DeserializeOwned>(
        route: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        Self::with(async |owner| {
            let Self::Port(client) = owner else { return owner.post(route, body).await };
            let (_file, permit) = Home::locate()?.issue_permit()?;
            receive(client.api(Method::POST, route).header(PERMIT_HEADER, permit).json(body)).await
        })
        .await
    }

    pub async fn open(mut options: Options) -> Result<Self, StartError> {
        options.serving = false;
        App::start(options).await.map(Self::Here)
    }

    pub async fn once<T>(self, work: impl AsyncFnOnce(&Self) -> T) -> T {
        let outcome = work(&self).await;
        if let Self::Here(app) = self {
            app.shutdown().await;
        }
        outcome
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &[&str]) -> Result<T, Failure> {
        self.ask(Method::GET, route, String::new()).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        route: &[&str],
        body: &impl Serialize,
    ) -> Result<T, Failure> {
        self.ask(Method::POST, route, serde_json::json!(body).to_string()).await
    }

    /// The segments of `route` are our own words, never a person's.
    pub async fn ask<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &[&str],
        body: String,
    ) -> Result<T, Failure> {
        let app = match self {
            Self::Port(client) => return receive(client.api(method, route).body(body)).await,
            Self::Here(app) => app,
        };
        let odd = |error: &dyn std::error::Error| {
            Failure::new(Exit::Failed, "internal", error.to_string())
        };
        let request =
            axum::http::Request::builder().method(method).uri(format!("/_api/{}", route.join("/")));
        let response = app.as_owner(request.body(body.into()).map_err(|error| odd(&error))?).await;
        let is_success = response.status().is_success();
        let bytes = axum::body::to_bytes(response.into_body(), usize::MAX).await;
        let bytes = bytes.map_err(|error| odd(&error))?;
        if is_success {
            return serde_json::from_slice(&bytes).map_err(|error| odd(&error));
        }
        Err(serde_json::from_slice::<ApiError>(&bytes).map_err(|error| odd(&error))?.into())
    }

    async fn reach() -> Result<Self, Failure> {
        let began = std::time::Instant::now();
        while began.elapsed() < PATIENCE {
            match Client::connect().await {
                // With a token the command acts as its agent, and only the app can tell who that is.
                Err(failure)
                    if failure.is(Exit::NotRunning)
                        && std::env::var_os("SIGIL_TOKEN").is_none() => {}
                reached => return reached.map(Self::Port),
            }
            match Self::open(options()?).await {
                Err(StartError::Home(HomeError::AlreadyRunning { .. })) => {
                    tokio::time::sleep(POLL).await
                }
                opened => return Ok(opened?),
            }
        }
        let sentence = "Sigil Console is running, but does not answer on its port. Do this in its \
                        window, or see `sigil doctor`.";
        Err(Failure::new(Exit::NotRunning, "not_running", sentence))
    }
}

pub fn options() -> Result<Options, Failure> {
    Ok(Options::new(Home::locate()?, std::env::current_exe()?))
}
